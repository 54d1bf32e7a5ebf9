//! The encodings of `-finput-charset` and `-fexec-charset`.

use encoding_rs::{Encoding, mem};

/// One in which ASCII stands for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Charset {
    #[default]
    Utf8,
    /// The Encoding Standard would take its name for Windows' code page 1252.
    Latin1,
    Other(&'static Encoding),
}

impl Charset {
    /// Takes the names of the Encoding Standard, and iconv's names for Windows' code pages.
    pub fn named(name: &str) -> Option<Charset> {
        let name = name.to_ascii_lowercase();
        let label = match name.as_str() {
            "utf-8" | "utf8" => return Some(Charset::Utf8),
            "latin1" | "iso-8859-1" | "iso8859-1" | "iso_8859-1" => return Some(Charset::Latin1),
            "ascii" | "us-ascii" => return None,
            "cp874" => "windows-874",
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            other => other,
        };
        Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible()).map(Charset::Other)
    }

    pub fn name(self) -> &'static str {
        match self {
            Charset::Utf8 => "UTF-8",
            Charset::Latin1 => "ISO-8859-1",
            Charset::Other(encoding) => encoding.name(),
        }
    }

    /// To UTF-8. `None` if the bytes are not text in this encoding; UTF-8 itself is not checked.
    pub fn decode(self, bytes: &[u8]) -> Option<Vec<u8>> {
        let text = match self {
            Charset::Utf8 => return Some(bytes.to_vec()),
            Charset::Latin1 => mem::decode_latin1(bytes),
            Charset::Other(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes)?,
        };
        Some(text.into_owned().into_bytes())
    }

    /// `None` if the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Charset::Utf8 => Some(text.into()),
            Charset::Latin1 => text.chars().map(|character| u8::try_from(character).ok()).collect(),
            Charset::Other(encoding) => {
                let (bytes, _, is_lossy) = encoding.encode(text);
                (!is_lossy).then(|| bytes.into_owned())
            }
        }
    }
}
