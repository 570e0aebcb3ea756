fn main() {
    // The macro that embeds a folder cannot tell Cargo what it read.
    println!("cargo::rerun-if-changed=baselines");
    println!("cargo::rerun-if-changed=docker");
    println!("cargo::rerun-if-changed=host/packs");
}
