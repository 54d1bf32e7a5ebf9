//! The archive that users unpack.

use crate::{cargo, run, target_folder};
use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use tempfile::NamedTempFile;

const FILES: [&str; 4] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];
const FOLDERS: [&str; 2] = ["docs", "examples"];

pub fn pack() -> Result<()> {
    let target = target_folder()?;
    run(cargo()
        .args(["build", "--release", "--locked", "--target-dir"])
        .arg(&target)
        .env("GANTRY_EMBED_PLUGINS", "1"))?;

    let name = format!("gantry-{}-{}", env!("CARGO_PKG_VERSION"), target_lexicon::HOST);
    let (top, folder, program) = (Path::new(&name), target.join("dist"), format!("gantry{EXE_SUFFIX}"));
    fs::create_dir_all(&folder)?;
    let mut archive = tar::Builder::new(GzEncoder::new(NamedTempFile::new_in(&folder)?, Compression::best()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_path_with_name(target.join("release").join(&program), top.join("bin").join(&program))?;
    FILES.iter().try_for_each(|file| archive.append_path_with_name(file, top.join(file)))?;
    FOLDERS.iter().try_for_each(|folder| archive.append_dir_all(top.join(folder), folder))?;

    let path = folder.join(format!("{name}.tar.gz"));
    archive.into_inner()?.finish()?.persist(&path)?.set_permissions(fs::metadata(FILES[0])?.permissions())?;
    println!("{}", path.display());
    Ok(())
}
