//! Reads LLVM's optimisation record and the plugin's warnings and errors into one list of sites.

use std::collections::HashSet;

use anyhow::Context;
use serde::Serialize;
use warpfold_remarks::{Remark, Topic};
use yaml_rust2::{Yaml, YamlLoader};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stock {
    Right,
    AtRisk,
}

impl Stock {
    pub fn label(self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::AtRisk => "AT RISK",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Site {
    pub file: Option<String>,
    pub line: Option<i64>,
    pub column: Option<i64>,
    pub remark: String,
    pub function: String,
    pub kind: &'static str,
    pub outcome: &'static str,
    pub stock: Stock,
    pub message: String,
}

impl Site {
    /// `text` ends in the remark's number, as in `... [WF101]`.
    fn new(function: &str, outcome: &'static str, text: &str) -> Option<Self> {
        let (message, remark) = text.trim_end().strip_suffix(']')?.rsplit_once(" [")?;
        if !remark.starts_with("WF") {
            return None;
        }
        // WARPFOLD_PLUGIN may name a newer plugin, with numbers that this table lacks.
        let known = Remark::numbered(remark);
        let kind = known.map_or("plugin", |known| kind_of(known.topic));
        let marks_risk = known.is_some_and(|known| known.stock == warpfold_remarks::Stock::AtRisk);
        let stock = if marks_risk || outcome == "warning" { Stock::AtRisk } else { Stock::Right };
        let (remark, function, message) = (remark.into(), function.into(), message.into());
        Some(Self { file: None, line: None, column: None, remark, function, kind, outcome, stock, message })
    }

    fn at(self, file: Option<&str>, line: Option<i64>, column: Option<i64>) -> Self {
        match line {
            None | Some(0) => self,
            Some(_) => Self { file: file.map(String::from), line, column, ..self },
        }
    }

    /// The source line, or the function where the IR has no debug information.
    pub fn place(&self) -> String {
        self.file.as_ref().zip(self.line).map_or_else(|| self.function.clone(), |(file, line)| format!("{file}:{line}"))
    }
}

fn kind_of(topic: Topic) -> &'static str {
    match topic {
        Topic::Reduction => "reduction",
        Topic::Virtual | Topic::Abi => "virtual/ABI",
        Topic::Scan => "scan",
        Topic::Launch => "launch",
        Topic::Repair => "repair",
        Topic::Plugin => "plugin",
    }
}

/// One YAML document of the record. Its tag says what happened.
fn from_record(tag: &str, remark: &Yaml) -> Option<Site> {
    let outcome = match tag {
        "Passed" => "rewritten",
        "Missed" => "left alone",
        _ => "note",
    };
    let text: String = remark["Args"].as_vec()?.iter().filter_map(|part| part["String"].as_str()).collect();
    let place = &remark["DebugLoc"];
    let site = Site::new(remark["Function"].as_str()?, outcome, &text)?;
    Some(site.at(place["File"].as_str(), place["Line"].as_i64(), place["Column"].as_i64()))
}

/// `warning: FILE:LINE:COLUMN: in function NAME TYPE: TEXT`, or the same with `error`. LLVM keeps these out of the record.
fn from_diagnostic(line: &str) -> Option<Site> {
    let (severity, rest) = line.split_once(": ")?;
    let outcome = ["warning", "error"].into_iter().find(|&outcome| outcome == severity)?;
    let (place, rest) = rest.split_once(": in function ")?;
    let (function, rest) = rest.split_once(' ')?;
    let (_signature, text) = rest.split_once("): ")?;
    let mut parts = place.rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok(), parts.next()?.parse().ok());
    Some(Site::new(function, outcome, text)?.at(parts.next(), line, column))
}

/// Whether there are errors, and each is about code that stock clang cannot build either.
pub fn only_rejects_source(diagnostics: &str) -> bool {
    let errors: Vec<_> = diagnostics.lines().filter(|line| line.starts_with("error: ")).map(from_diagnostic).collect();
    !errors.is_empty() && errors.iter().all(|error| error.as_ref().is_some_and(|site| site.stock == Stock::AtRisk))
}

/// The sites in source order. Instances of a template that fare alike at one place count once, and all
/// remarks at a place share its risk.
pub fn parse(record: &str, diagnostics: &str) -> anyhow::Result<Vec<Site>> {
    let mut sites: Vec<_> = diagnostics.lines().filter_map(from_diagnostic).collect();
    for document in format!("\n{record}").split("\n--- !").skip(1) {
        let (tag, body) = document.split_once('\n').unwrap_or((document, ""));
        let remarks = YamlLoader::load_from_str(body).context("cannot read LLVM's optimisation record")?;
        sites.extend(remarks.iter().filter_map(|remark| from_record(tag, remark)));
    }
    let key = |site: &Site| (site.file.clone(), site.line, site.place(), site.remark.clone(), site.message.clone());
    sites.sort_by_cached_key(key);
    sites.dedup_by(|a, b| a.line.is_some() && key(a) == key(b));
    let at_risk: HashSet<_> = sites.iter().filter(|site| site.stock == Stock::AtRisk).map(Site::place).collect();
    sites.iter_mut().filter(|site| at_risk.contains(&site.place())).for_each(|site| site.stock = Stock::AtRisk);
    Ok(sites)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: &str = "--- !Missed
Pass:            warpfold-scan
Name:            WF353
DebugLoc:        { File: 'a b.cpp', Line: 30, 
                   Column: 2 }
Function:        scan
Args:
  - String:          'it''s left: [why] [WF353]'
...
--- !Passed
Pass:            warpfold-reduce
Name:            WF101
Function:        bare
Args:
  - String:          'done [WF101]'
...
";

    #[test]
    fn the_table_of_remarks_gives_kind_and_risk() {
        let judge = |text| Site::new("f", "rewritten", text).map(|site| (site.kind, site.stock));
        assert_eq!(judge("filled [WF201]"), Some(("virtual/ABI", Stock::AtRisk)));
        assert_eq!(judge("not supplied [WF252]"), Some(("virtual/ABI", Stock::Right)));
        assert_eq!(judge("moved [WF507]"), Some(("repair", Stock::AtRisk)));
        assert_eq!(judge("unknown [WF199]"), Some(("plugin", Stock::Right)));
        assert_eq!(judge("not ours [OMP110]"), None);
    }

    #[test]
    fn a_fault_of_the_plugin_or_of_llvm_is_no_finding() {
        let cast = "error: a.cpp:4:9: in function f void (ptr): dynamic_cast cannot work [WF257]\n\n";
        assert!(only_rejects_source(cast));
        assert!(!only_rejects_source(""));
        assert!(!only_rejects_source(&format!("{cast}error: a.cpp:5:1: in function g void (): internal [WF901]\n")));
        assert!(!only_rejects_source(&format!("{cast}error: expected top-level entity\n")));
    }

    #[test]
    fn merges_remarks_and_warnings_in_source_order() {
        let warnings = "warning: a b.cpp:4:9: in function f void (ptr): unsafe: yes [WF152]\n\nwarning: not ours\n";
        let sites = parse(RECORD, warnings).unwrap();
        let rows: Vec<_> = sites.iter().map(|s| (s.place(), s.kind, s.outcome, s.stock, s.message.as_str())).collect();
        assert_eq!(
            rows,
            [
                ("bare".into(), "reduction", "rewritten", Stock::Right, "done"),
                ("a b.cpp:4".into(), "reduction", "warning", Stock::AtRisk, "unsafe: yes"),
                ("a b.cpp:30".into(), "scan", "left alone", Stock::Right, "it's left: [why]"),
            ]
        );
    }
}
