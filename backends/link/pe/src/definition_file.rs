//! What a module definition (`.def`) file asks of the link.

use crate::model::Linker;
use crate::options::{parse_version, set_sizes};
use anyhow::Result;
use gantry_archive::{Statement, read_definitions};
use gantry_link_core::command_line::number;

impl Linker<'_> {
    pub fn load_definition_file(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        read_definitions(name, bytes, |statement| self.follow_definition(statement))
    }

    fn follow_definition(&mut self, statement: Statement) -> Result<()> {
        let header = &mut self.options.header;
        match statement {
            Statement::Module { is_dll, name, base } => {
                header.image_base = base.map(number).transpose()?.or(header.image_base);
                self.options.is_dll |= is_dll;
                if let Some(name) = name {
                    self.options.module_name = name;
                }
            }
            Statement::StackSize(sizes) => set_sizes(&mut header.stack, &sizes)?,
            Statement::HeapSize(sizes) => set_sizes(&mut header.heap, &sizes)?,
            Statement::Version(version) => header.image_version = parse_version(version)?,
            Statement::Export(export) => self.add_export(export),
        }
        Ok(())
    }
}
