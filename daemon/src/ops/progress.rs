/// Hears how a long operation is going, from any thread, and may stop it.
pub trait Progress: Sync {
    /// A stage of `total` steps begins.
    fn begin(&self, _stage: &'static str, _total: u64) {}

    /// So many more steps are done. Returns whether to go on.
    fn advance(&self, _steps: u64) -> bool {
        true
    }
}

/// Hears nothing and never stops.
pub struct Silent;

impl Progress for Silent {}
