//! Choosing the entry point.

use crate::model::{Definition, LINKER, Linker};
use anyhow::Result;
use gantry_link_core::command_line::number;
use object::pe::{IMAGE_SUBSYSTEM_WINDOWS_CUI as CONSOLE, IMAGE_SUBSYSTEM_WINDOWS_GUI as WINDOWED};

const DLL_ENTRY: &str = "DllMainCRTStartup";

/// A function that a program may start at, with the start-up code that calls it and its subsystem.
type Main = (&'static str, &'static str, u16);

const MAIN_FUNCTIONS: [Main; 4] = [
    ("main", "mainCRTStartup", CONSOLE),
    ("wmain", "wmainCRTStartup", CONSOLE),
    ("WinMain", "WinMainCRTStartup", WINDOWED),
    ("wWinMain", "wWinMainCRTStartup", WINDOWED),
];

impl Linker<'_> {
    /// As Microsoft's linker does, takes the start-up code and the subsystem that suit the main function so far.
    pub fn infer_entry(&mut self) -> Result<()> {
        // Its object may bring directives.
        let is_offered = |main: &str| self.is_offered(main.as_bytes());
        if let (None, Some((main, ..))) = (self.defined_main(), self.suitable_main(is_offered)) {
            self.take_offer(main.as_bytes())?;
        }
        if let Some((_, entry, subsystem)) = self.defined_main() {
            self.options.header.subsystem = Some(subsystem);
            self.options.entry.get_or_insert_with(|| entry.to_owned());
        }
        let entry = self.entry_name();
        self.want(self.store.join(&[entry.as_bytes()]));
        Ok(())
    }

    fn defined_main(&self) -> Option<Main> {
        self.suitable_main(|main| self.placed(main.as_bytes()).is_some())
    }

    fn suitable_main(&self, exists: impl Fn(&str) -> bool) -> Option<Main> {
        let stated = self.options.header.subsystem;
        let suits = |subsystem| stated.is_none_or(|stated| stated == subsystem);
        MAIN_FUNCTIONS.into_iter().find(|&(main, _, subsystem)| suits(subsystem) && exists(main))
    }

    pub fn require_entry(&mut self) {
        let entry = self.entry_name();
        if let Ok(address) = number(&entry) {
            // Zero says that there is none.
            self.entry = (address != 0).then(|| self.add_local(b"", Definition::Absolute(address), LINKER));
            return;
        }
        // A DLL of nothing but data or resources needs no entry point.
        let is_offered = self.placed(entry.as_bytes()).is_some() || self.is_offered(entry.as_bytes());
        if is_offered || entry != DLL_ENTRY {
            self.entry = Some(self.require(&entry, "the entry point"));
        }
    }

    fn entry_name(&self) -> String {
        let default = match (self.options.is_dll, self.options.header.subsystem) {
            (true, _) => DLL_ENTRY,
            (false, Some(WINDOWED)) => "WinMainCRTStartup",
            (false, _) => "mainCRTStartup",
        };
        self.options.entry.as_deref().unwrap_or(default).to_owned()
    }
}
