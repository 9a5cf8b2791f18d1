use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::ops::Progress;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// A bar on standard error, if that is a terminal. It is cleared when dropped.
pub struct Bar {
    bar: ProgressBar,
    start: Instant,
    show: std::sync::Once,
}

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{msg:9} [{bar:40}] {human_pos}/{human_len} plants");
        let bar = ProgressBar::hidden()
            .with_style(style.unwrap_or(ProgressStyle::default_bar()).progress_chars("=> "));
        Self {
            bar: bar.with_finish(ProgressFinish::AndClear),
            start: Instant::now(),
            show: std::sync::Once::new(),
        }
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &'static str, total: u64) {
        self.bar.set_message(stage);
        self.bar.set_length(total);
        self.bar.set_position(0);
    }

    fn advance(&self, steps: u64) -> bool {
        if self.start.elapsed() > PATIENCE {
            self.show.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(steps);
        true
    }
}
