//! LLVM's own version, which no tag tells.

use std::path::Path;

/// The second place is that of LLVM 18 and older.
const VERSION_FILES: [&str; 2] = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"];

/// `None` for a tree that is not LLVM's.
pub fn version_in(tree: &Path) -> Option<String> {
    VERSION_FILES.iter().find_map(|file| {
        let cmake = crate::text::SourceFile::read(&tree.join(file)).ok()?;
        let number = |part| {
            let setting = regex_lite::Regex::new(&format!(
                r"(?mi)^\s*set\s*\(\s*LLVM_VERSION_{part}\s+(\d+)\s*\)"
            ))
            .ok()?;
            Some(setting.captures(&cmake.text)?[1].to_owned())
        };
        Some([number("MAJOR")?, number("MINOR")?, number("PATCH")?].join("."))
    })
}
