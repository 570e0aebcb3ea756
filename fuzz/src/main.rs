//! Without the feature `link`, this writes the seeds into a folder. With it, it is the fuzzer.
#![cfg_attr(feature = "link", no_main)]

#[cfg(feature = "link")]
libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz::feed(input));

#[cfg(not(feature = "link"))]
fn main() -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::args_os().nth(1).expect("a folder is named"));
    std::fs::create_dir_all(&folder)?;
    let mut seeds = fuzz::seeds().into_iter().enumerate();
    seeds.try_for_each(|(number, seed)| std::fs::write(folder.join(format!("seed-{number}")), seed))
}
