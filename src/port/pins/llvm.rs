//! LLVM's own version, which no tag tells.

use std::path::Path;

use anyhow::Result;

/// The second place is that of LLVM 18 and older.
const VERSION_FILES: [&str; 2] = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"];

/// `None` for a tree that is not LLVM's. `read` gives a file of the tree, if that has it.
pub fn version_in(read: impl Fn(&Path) -> Result<Option<Vec<u8>>>) -> Result<Option<String>> {
    for file in VERSION_FILES {
        let cmake = read(Path::new(file))?.unwrap_or_default();
        if let Some(version) = version_set_by(&String::from_utf8_lossy(&cmake)) {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

fn version_set_by(cmake: &str) -> Option<String> {
    let number = |part| {
        let setting = regex_lite::Regex::new(&format!(
            r"(?mi)^\s*set\s*\(\s*LLVM_VERSION_{part}\s+(\d+)\s*\)"
        ))
        .ok()?;
        Some(setting.captures(cmake)?[1].to_owned())
    };
    Some([number("MAJOR")?, number("MINOR")?, number("PATCH")?].join("."))
}
