//! `-` for standard input and output, so that actors can be copied, changed and pasted.

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use levelwright_formats::{MOST_T3D_BYTES, Original, Paste, STANDARD_STREAM};
use levelwright_world::LevelId;

use super::{
    Failure,
    text::{Plain, count},
};
use crate::ops::{self, InputFormat, Options, Session, WorldPlan};

pub(super) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == STANDARD_STREAM
}

/// `options`, with standard input if one of the levels is that.
pub(super) fn with_input(options: &Options, plans: &[WorldPlan]) -> Result<Options, Failure> {
    if !plans.iter().flat_map(|plan| &plan.named).any(|path| is_stream(path)) {
        return Ok(options.clone());
    }
    let Some(InputFormat::T3d) = options.input_format else {
        return Err(Failure::Usage("to read standard input, give --input-format t3d".into()));
    };
    let mut bytes = Vec::new();
    let read = io::stdin().take(MOST_T3D_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|cause| ops::Error::Data(PathBuf::from(STANDARD_STREAM), cause))?;
    Ok(Options { standard_input: Some(bytes.into()), ..options.clone() })
}

/// What is left to do by hand after pasting.
#[derive(Default, serde::Serialize)]
pub(super) struct Chores {
    delete: Vec<Original>,
    hide: Vec<Original>,
    clear: Vec<Original>,
}

/// Writes the actors that are new or have changed to standard output.
pub(super) fn paste(session: &Session) -> Result<Chores, Failure> {
    let paste = session.files().paste(session.world(), LevelId(0));
    let paste = paste.ok_or_else(|| Failure::Usage("only T3D can go to standard output".into()))?;
    let Paste { text, delete, hide, clear } = paste.map_err(ops::Error::from)?;
    super::print(|out| out.write_all(text.as_bytes()))?;
    Ok(Chores { delete, hide, clear })
}

impl Chores {
    /// All of them, however many, since each must be done.
    pub fn list(&self, out: &mut impl Write) -> io::Result<()> {
        let lists = [
            (&self.delete, "delete", "actor"),
            (&self.hide, "hide and make editor-only", "actor"),
            (&self.clear, "clear the mesh of", "component"),
        ];
        for (originals, deed, noun) in lists.into_iter().filter(|(all, ..)| !all.is_empty()) {
            writeln!(out, "Pasting only adds, so {deed} {}:", count(originals.len() as u64, noun))?;
            for Original { label, name, component } in originals {
                write!(out, "  {}", Plain(label))?;
                if name != label {
                    write!(out, " ({})", Plain(name))?;
                }
                component.iter().try_for_each(|component| write!(out, ": {}", Plain(component)))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}
