//! Prints the findings as a table or as JSON.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::analysis::Findings;
use super::inputs::Unit;
use super::sites::{self, Risk, Site};

/// Raised when a field of the JSON report is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

type Results<'a> = [(&'a Unit, anyhow::Result<Findings>)];

pub fn any_affected(results: &Results) -> bool {
    results.iter().any(|(_, result)| result.as_ref().is_ok_and(Findings::affected))
}

pub fn file_json(unit: &Unit, findings: &Findings) -> Value {
    json!({
        "version": JSON_VERSION,
        "file": if unit.command.is_some() { unit.name() } else { unit.file.display().to_string() },
        "llvm": findings.llvm,
        "device_code": findings.sites.is_some(),
        "affected": findings.affected(),
        "sites": findings.sites.as_deref().unwrap_or_default(),
    })
}

pub fn project_json(results: &Results) -> Value {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for (unit, result) in results {
        match result {
            Ok(findings) => files.push(file_json(unit, findings)),
            Err(error) => failures.push(json!({ "file": unit.name(), "error": format!("{error:#}") })),
        }
    }
    json!({ "version": JSON_VERSION, "affected": any_affected(results), "files": files, "failures": failures })
}

pub fn file_table(findings: &Findings) -> String {
    match findings.sites.as_deref() {
        None => "The file has no device code. If it should, give the -D flags that enable it after --.".into(),
        Some([]) => "The file has device code, and the plugin reports nothing in it.".into(),
        Some(sites) => format!("{}\n{}", site_table(sites), verdict(sites)),
    }
}

pub fn project_table(results: &Results) -> String {
    let mut all = Vec::new();
    let mut rows = vec![["FILE", "RESULT"].map(String::from)];
    let (mut with_code, mut without) = (0, 0);
    for (unit, result) in results {
        let summary = match result.as_ref().map(|findings| findings.sites.as_deref()) {
            Err(_) => "COULD NOT BE EXPLAINED".into(),
            Ok(None) => {
                without += 1;
                "no device code".into()
            }
            Ok(Some(sites)) => {
                with_code += 1;
                all.extend_from_slice(sites);
                let [at_risk, guarded, places] = count(sites);
                format!("{at_risk} of {places} places at risk, {guarded} more with a possible fault")
            }
        };
        rows.push([unit.name(), summary]);
    }
    // A header's sites come once from each file that includes it.
    sites::merge(&mut all);
    let files = format!("{}\nFiles: {with_code} with device code, {without} without.", columns(&rows));
    if all.is_empty() { files } else { format!("{}\n{files}\n{}", site_table(&all), verdict(&all)) }
}

fn site_table(sites: &[Site]) -> String {
    let mut rows = vec![["WHERE", "KIND", "STOCK CLANG", "PLUGIN", "REMARK", "WHY"].map(String::from)];
    rows.extend(sites.iter().map(|site| {
        let (kind, risk, outcome) = (site.kind.into(), site.risk.label().into(), site.outcome.into());
        let remark = if site.remark.is_empty() { "-".into() } else { site.remark.clone() };
        [site.place(), kind, risk, outcome, remark, site.message.clone()]
    }));
    columns(&rows)
}

fn columns<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..N - 1).map(width).collect();
    let mut text = String::new();
    for row in rows {
        text.extend(row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")));
        text.extend([&row[N - 1], "\n"]);
    }
    text
}

/// The places that are at risk, those that are guarded, and all.
fn count(sites: &[Site]) -> [usize; 3] {
    let places: HashMap<_, _> = sites.iter().map(|site| (site.place(), site.risk)).collect();
    let with = |wanted: Risk| places.values().filter(|&&risk| risk == wanted).count();
    [with(Risk::High), with(Risk::Guarded), places.len()]
}

fn verdict(sites: &[Site]) -> String {
    let [at_risk, guarded, all] = count(sites);
    let text = format!("Stock clang risks a wrong result, a crash or a failed build at {at_risk} of {all} places.");
    if guarded == 0 {
        return text;
    }
    format!("{text}\nAt {guarded} more, the plugin guards against a fault that only some builds or runs have.")
}
