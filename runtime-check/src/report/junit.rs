//! A report as JUnit XML: wrong is a failure, undecided an error.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Outcome, Report, Verdict};

/// XML 1.0 cannot hold most control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

impl Report {
    pub fn junit(&self) -> io::Result<Vec<u8>> {
        let stopped = self
            .error
            .as_ref()
            .map(|error| Outcome { verdict: Verdict::Undecided, ..Outcome::skipped("set-up", error) });
        let checks: Vec<_> = self.checks.iter().chain(&stopped).collect();
        let count = |verdict| checks.iter().filter(|check| check.verdict == verdict).count().to_string();
        let suite = printable(&format!("warpfold-check on {}", self.device.as_deref().unwrap_or("no device")));
        let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        writer.create_element("testsuites").write_inner_content(|writer| {
            let attributes = [
                ("name", &*suite),
                ("tests", &checks.len().to_string()),
                ("failures", &count(Verdict::Wrong)),
                ("errors", &count(Verdict::Undecided)),
                ("skipped", &count(Verdict::Skipped)),
            ];
            let element = writer.create_element("testsuite").with_attributes(attributes);
            element.write_inner_content(|writer| checks.iter().try_for_each(|check| test_case(writer, check)))?;
            Ok(())
        })?;
        Ok(writer.into_inner())
    }
}

fn test_case(writer: &mut Writer<Vec<u8>>, check: &Outcome) -> io::Result<()> {
    let (name, time) = (printable(&check.name), format!("{:.3}", check.seconds));
    let attributes = [("classname", "warpfold-check"), ("name", &name), ("time", &time)];
    writer.create_element("testcase").with_attributes(attributes).write_inner_content(|writer| {
        let reason = printable(&check.reason);
        let message = [("message", reason.as_str())];
        let element = match check.verdict {
            Verdict::Right => writer.create_element("system-out"),
            Verdict::Wrong => writer.create_element("failure").with_attributes(message),
            Verdict::Undecided => writer.create_element("error").with_attributes(message),
            Verdict::Skipped => writer.create_element("skipped").with_attributes(message),
        };
        element.write_text_content(BytesText::new(&printable(&check.evidence())))?;
        Ok(())
    })?;
    Ok(())
}
