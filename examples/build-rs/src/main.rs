//! Embeds the shaders that `build.rs` optimized. The optimizer is no part of this program.

const VERTEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pbr.vert.spv"));
const FRAGMENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pbr.frag.spv"));

fn main() {
    println!("vertex shader: {} bytes, fragment shader: {} bytes", VERTEX.len(), FRAGMENT.len());
}

#[test]
fn the_embedded_shaders_are_optimized() {
    assert!(VERTEX.len() < include_bytes!("../../../tests/shaders/pbr.vert.spv").len());
    assert!(FRAGMENT.len() < include_bytes!("../../../tests/shaders/pbr.frag.spv").len());
}
