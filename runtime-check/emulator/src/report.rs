//! Tells people (standard error) and the checker (a file of JSON lines) what happened.

use crate::error::{Kind, Status, Stop};
use crate::settings;
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::{fs::File, io::Write, sync::LazyLock};
use warpfold_events::Event;

fn append(event: &Event) {
    static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
        let path = settings::get().report.as_ref()?;
        let file = File::options().append(true).create(true).open(path);
        file.inspect_err(|error| eprintln!("warpfold-emulator: cannot write {}: {error}", path.display())).ok()
    });
    // One unbuffered write, so that the line survives an abort and never mixes with another.
    if let Some(mut file) = FILE.as_ref()
        && let Err(error) = file.write_all(event.to_line().as_bytes())
    {
        eprintln!("warpfold-emulator: cannot write the report: {error}");
    }
}

pub fn launch(kernel: &str, grid: [u32; 3], block: [u32; 3]) {
    append(&Event::Launch { kernel: kernel.into(), grid, block });
}

/// Reports `stop`, and returns the status that the program gets for it.
pub fn stop(stop: &Stop) -> Status {
    let (name, status) = stop.kind.describe();
    eprintln!("warpfold-emulator: {name}: {}", stop.message);
    append(&match stop.kind {
        Kind::Unsupported => Event::Unsupported { message: stop.message.clone() },
        _ => Event::Fault { kind: name.into(), message: stop.message.clone() },
    });
    status
}

/// Reports a race, once for each pair of `places` in the source. The program goes on, as it would on a GPU.
pub fn race(places: String, message: String) {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if REPORTED.lock().insert(places) {
        eprintln!("warpfold-emulator: race: {message}");
        append(&Event::Fault { kind: "race".into(), message });
    }
}

pub fn unsupported(message: impl Into<String>) -> Status {
    stop(&Stop::unsupported(message))
}
