//! The `.cfi_*`, `.seh_*` and `.loc` directives.

use super::{Printer, Syntax, line};
use crate::{Cfi, LineFlags, LineMark, Seh};
use iced_x86::Register;

impl Printer<'_> {
    pub(super) fn cfi(&mut self, cfi: &Cfi) {
        let text = match *cfi {
            Cfi::Start => "startproc".to_owned(),
            Cfi::StartSimple => "startproc simple".to_owned(),
            Cfi::End => "endproc".to_owned(),
            Cfi::DefCfa(register, offset) => format!("def_cfa {register}, {offset}"),
            Cfi::DefCfaRegister(register) => format!("def_cfa_register {register}"),
            Cfi::DefCfaOffset(offset) => format!("def_cfa_offset {offset}"),
            Cfi::AdjustCfaOffset(offset) => format!("adjust_cfa_offset {offset}"),
            Cfi::Offset(register, offset) => format!("offset {register}, {offset}"),
            Cfi::RelOffset(register, offset) => format!("rel_offset {register}, {offset}"),
            Cfi::ValOffset(register, offset) => format!("val_offset {register}, {offset}"),
            Cfi::Register(register, holder) => format!("register {register}, {holder}"),
            Cfi::Restore(register) => format!("restore {register}"),
            Cfi::Undefined(register) => format!("undefined {register}"),
            Cfi::SameValue(register) => format!("same_value {register}"),
            Cfi::RememberState => "remember_state".to_owned(),
            Cfi::RestoreState => "restore_state".to_owned(),
            Cfi::ReturnColumn(register) => format!("return_column {register}"),
            Cfi::BKeyFrame => "b_key_frame".to_owned(),
            Cfi::SignalFrame => "signal_frame".to_owned(),
            Cfi::Personality(encoding, routine) => format!("personality {encoding:#x}, {}", self.names.expr(routine)),
            Cfi::Lsda(encoding, table) => format!("lsda {encoding:#x}, {}", self.names.expr(table)),
            Cfi::Escape(ref bytes) => {
                format!("escape {}", bytes.iter().map(|byte| format!("{byte:#x}")).collect::<Vec<_>>().join(", "))
            }
        };
        line!(self, ".cfi_{text}");
    }

    pub(super) fn seh(&mut self, seh: Seh, syntax: Syntax) {
        let prefix = if syntax == Syntax::Att { "%" } else { "" };
        let name = |register: Register| format!("{prefix}{register:?}").to_ascii_lowercase();
        let text = match seh {
            Seh::Start(function) => format!("proc {}", self.names.symbol(function)),
            Seh::End => "endproc".to_owned(),
            Seh::PushRegister(register) => format!("pushreg {}", name(register)),
            Seh::SetFrame(register, offset) => format!("setframe {}, {offset}", name(register)),
            Seh::Allocate(size) => format!("stackalloc {size}"),
            Seh::Save(register, offset) if register.is_xmm() => format!("savexmm {}, {offset}", name(register)),
            Seh::Save(register, offset) => format!("savereg {}, {offset}", name(register)),
            Seh::PushFrame(has_code) => format!("pushframe{}", if has_code { " code" } else { "" }),
            Seh::EndPrologue => "endprologue".to_owned(),
            Seh::Handler { routine, on_exception, on_unwind } => {
                let (except, unwind) =
                    (if on_exception { ", @except" } else { "" }, if on_unwind { ", @unwind" } else { "" });
                format!("handler {}{except}{unwind}", self.names.symbol(routine))
            }
            Seh::HandlerData(_) => {
                self.names
                    .problem
                    .replace(Some("inline assembly with '.seh_handlerdata' cannot be printed".to_owned()));
                return;
            }
        };
        line!(self, ".seh_{text}");
    }

    pub(super) fn loc(&mut self, mark: LineMark) {
        let mut text = format!(".loc\t{} {} {}", mark.file, mark.line, mark.column);
        text.extend(
            LineFlags::WORDS.iter().filter(|(_, flag)| mark.flags.contains(*flag)).flat_map(|(word, _)| [" ", word]),
        );
        let is_statement = mark.flags.contains(LineFlags::STATEMENT);
        if std::mem::replace(&mut self.is_statement, is_statement) != is_statement {
            text += &format!(" is_stmt {}", u8::from(is_statement));
        }
        text.extend((mark.discriminator != 0).then(|| format!(" discriminator {}", mark.discriminator)));
        text.extend(mark.view.map(|view| format!(" view {}", self.names.symbol(view))));
        line!(self, "{text}");
    }
}
