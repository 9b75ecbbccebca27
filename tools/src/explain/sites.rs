//! Reads LLVM's optimisation record, and warnings and errors, into one list of sites.

use std::collections::HashMap;

use anyhow::Context;
use serde::{Serialize, Serializer};
use warpfold_remarks::{Remark, Stock, Topic};
use yaml_rust2::{Yaml, YamlLoader};

/// Repairs of a fault that are filed under another topic, and that the table of remarks does not mark.
const OTHER_REPAIRS: [&str; 2] = ["WF109", "WF116"];

/// What is known of a place in a build without the plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    NoneKnown,
    /// The plugin repairs it, but whether the fault shows depends on the flags, the optimiser or the run.
    Guarded,
    #[serde(rename = "at-risk")]
    High,
}

impl Risk {
    pub fn label(self) -> &'static str {
        match self {
            Self::NoneKnown => "no known fault",
            Self::Guarded => "possible fault",
            Self::High => "AT RISK",
        }
    }

    /// Version 1 of the report has the field `stock`, with two values.
    fn serialize_fields<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stock = if *self == Self::High { "at-risk" } else { "right" };
        serde_json::json!({ "risk": self, "stock": stock }).serialize(serializer)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Site {
    pub file: Option<String>,
    pub line: Option<i64>,
    pub column: Option<i64>,
    /// Empty for a repair that has no number.
    pub remark: String,
    pub function: String,
    pub kind: &'static str,
    pub outcome: &'static str,
    #[serde(flatten, serialize_with = "Risk::serialize_fields")]
    pub risk: Risk,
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
        let risk = if known.is_some_and(|known| known.stock == Stock::AtRisk) || outcome == "warning" {
            Risk::High
        } else if kind == "repair" || OTHER_REPAIRS.contains(&remark) {
            Risk::Guarded
        } else {
            Risk::NoneKnown
        };
        let (remark, function, message) = (remark.into(), function.into(), message.into());
        Some(Self { file: None, line: None, column: None, remark, function, kind, outcome, risk, message })
    }

    /// A repair by the front-end part.
    pub fn repair(function: &str, message: &str) -> Self {
        let (remark, function, message) = (String::new(), function.into(), message.into());
        let (kind, outcome, risk) = ("repair", "rewritten", Risk::High);
        Self { file: None, line: None, column: None, remark, function, kind, outcome, risk, message }
    }

    pub fn is_about_a_fault(&self) -> bool {
        self.risk != Risk::NoneKnown
    }

    pub fn at(self, file: Option<&str>, line: Option<i64>, column: Option<i64>) -> Self {
        match line {
            None | Some(0) => self,
            Some(_) => Self { file: file.map(String::from), line, column, ..self },
        }
    }

    /// The source line, or the function where the IR has no debug information.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (file, _) => file.clone().unwrap_or_else(|| self.function.clone()),
        }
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
    Some(located(Site::new(function, outcome, text)?, place))
}

/// `place` is `FILE:LINE:COLUMN`.
fn located(site: Site, place: &str) -> Site {
    let mut parts = place.rsplitn(3, ':');
    let [column, line] = [parts.next(), parts.next()].map(|number| number?.parse().ok());
    site.at(parts.next(), line, column)
}

/// The place and the text of each of clang's errors.
fn clang_errors(diagnostics: &str) -> impl Iterator<Item = (&str, &str)> {
    let errors = diagnostics.lines().filter_map(|line| line.split_once("error: "));
    errors.map(|(place, text)| (place.trim_end_matches("fatal ").trim_end_matches(": "), text))
}

/// The constructs that the front-end part refuses. None if clang has any other error.
pub fn refusals(diagnostics: &str) -> Option<Vec<Site>> {
    let refusal = |(place, text)| Some(located(Site::new("", "error", text)?, place)).filter(Site::is_about_a_fault);
    clang_errors(diagnostics).map(refusal).collect::<Option<Vec<_>>>().filter(|sites| !sites.is_empty())
}

/// Where stock clang stops on a file that compiles with the plugin.
pub fn stock_failures(diagnostics: &str, file: &str) -> Vec<Site> {
    let failure = |text: &str| Site::repair("", &format!("stock clang cannot compile this: {text}"));
    let errors: Vec<_> = clang_errors(diagnostics).map(|(place, text)| located(failure(text), place)).collect();
    if errors.iter().any(|site| site.line.is_some()) {
        return errors.into_iter().filter(|site| site.line.is_some()).collect();
    }
    // A crash names no construct.
    vec![Site { file: Some(file.into()), ..errors.into_iter().next().unwrap_or_else(|| failure("it crashes")) }]
}

/// Whether there are errors, and each is about code that stock clang cannot build either.
pub fn only_rejects_source(diagnostics: &str) -> bool {
    let errors: Vec<_> = diagnostics.lines().filter(|line| line.starts_with("error: ")).map(from_diagnostic).collect();
    !errors.is_empty() && errors.iter().all(|error| error.as_ref().is_some_and(|site| site.risk == Risk::High))
}

pub fn parse(record: &str, diagnostics: &str) -> anyhow::Result<Vec<Site>> {
    let mut sites: Vec<_> = diagnostics.lines().filter_map(from_diagnostic).collect();
    for document in format!("\n{record}").split("\n--- !").skip(1) {
        let (tag, body) = document.split_once('\n').unwrap_or((document, ""));
        let remarks = YamlLoader::load_from_str(body).context("cannot read LLVM's optimisation record")?;
        sites.extend(remarks.iter().filter_map(|remark| from_record(tag, remark)));
    }
    Ok(sites)
}

/// Puts the sites in source order. Instances of a template that fare alike at one place count once, and all
/// remarks at a place share its risk.
pub fn merge(sites: &mut Vec<Site>) {
    let key = |site: &Site| (site.file.clone(), site.line, site.place(), site.remark.clone(), site.message.clone());
    sites.sort_by_cached_key(key);
    sites.dedup_by(|a, b| a.line.is_some() && key(a) == key(b));
    let mut worst = HashMap::new();
    for site in sites.iter() {
        let risk = worst.entry(site.place()).or_insert(site.risk);
        *risk = site.risk.max(*risk);
    }
    sites.iter_mut().for_each(|site| site.risk = worst[&site.place()]);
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
        let judge = |text| Site::new("f", "rewritten", text).map(|site| (site.kind, site.risk));
        assert_eq!(judge("filled [WF201]"), Some(("virtual/ABI", Risk::High)));
        assert_eq!(judge("not supplied [WF252]"), Some(("virtual/ABI", Risk::NoneKnown)));
        assert_eq!(judge("moved [WF507]"), Some(("repair", Risk::High)));
        assert_eq!(judge("replaced [WF504]"), Some(("repair", Risk::Guarded)));
        assert_eq!(judge("unknown [WF199]"), Some(("plugin", Risk::NoneKnown)));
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
        let mut sites = parse(RECORD, warnings).unwrap();
        merge(&mut sites);
        let rows: Vec<_> = sites.iter().map(|s| (s.place(), s.kind, s.outcome, s.risk, s.message.as_str())).collect();
        assert_eq!(
            rows,
            [
                ("bare".into(), "reduction", "rewritten", Risk::NoneKnown, "done"),
                ("a b.cpp:4".into(), "reduction", "warning", Risk::High, "unsafe: yes"),
                ("a b.cpp:30".into(), "scan", "left alone", Risk::NoneKnown, "it's left: [why]"),
            ]
        );
    }
}
