/// Why something could not be made or drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The machine has neither a GPU nor a software driver.
    #[error(
        "no graphics adapter was found. Install your GPU's Vulkan driver or, with no GPU, the \
         software driver lavapipe: `apt install mesa-vulkan-drivers libvulkan1` on Debian and \
         Ubuntu, `dnf install mesa-vulkan-drivers` on Fedora, `pacman -S vulkan-swrast` on Arch"
    )]
    NoAdapter,
    /// The device refused, ran out of memory or was lost.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// A pass's WGSL does not compile.
    #[error("a pass's shader is not valid: {0}")]
    Shader(String),
    /// Something is beyond what the device can hold.
    #[error("{what} is {size}, and this graphics adapter's limit is {limit}")]
    TooLarge {
        /// What was measured.
        what: &'static str,
        /// Its size.
        size: u64,
        /// The most that the device takes.
        limit: u64,
    },
    /// The caller's data contradicts itself.
    #[error("{0}")]
    Invalid(&'static str),
}
