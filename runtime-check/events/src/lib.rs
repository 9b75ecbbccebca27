//! The emulator's report: one JSON object a line. `docs/emulator.md` describes the format to users.

use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Launch {
        kernel: String,
        grid: [u32; 3],
        block: [u32; 3],
    },
    /// The program did something wrong.
    Fault {
        kind: String,
        message: String,
    },
    /// The program needs something that the emulator lacks.
    Unsupported {
        message: String,
    },
}

impl Event {
    /// The event's line of a report, with its newline.
    pub fn to_line(&self) -> String {
        let mut object = serde_json::to_value(self).expect("an event is plain data");
        object["version"] = VERSION.into();
        format!("{object}\n")
    }

    /// Skips a line that is cut short, or whose event is unknown.
    pub fn read_all(report: &str) -> impl Iterator<Item = Event> {
        report.lines().filter_map(|line| serde_json::from_str(line).ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_the_documented_one() {
        let events = [
            Event::Launch { kernel: "k".into(), grid: [2, 1, 1], block: [32, 1, 1] },
            Event::Fault { kind: "trap".into(), message: "two\nlines".into() },
            Event::Unsupported { message: "m".into() },
        ];
        let report = r#"{"block":[32,1,1],"event":"launch","grid":[2,1,1],"kernel":"k","version":1}
{"event":"fault","kind":"trap","message":"two\nlines","version":1}
{"event":"unsupported","message":"m","version":1}
"#;
        assert_eq!(events.iter().map(Event::to_line).collect::<String>(), report);
        let damaged = format!("{{\"event\":\"newer\"}}\n{report}{{\"event\":\"fau");
        assert_eq!(Event::read_all(&damaged).collect::<Vec<_>>(), events);
    }
}
