//! Finds the lines that the plugin's front-end part changes. It gives no remarks, so its IR is compared with clang's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::sites::Site;

const CHANGED: &str = "the plugin changes this code before clang compiles it: see 'The front end' in clang-faults.md";

const START_REGION: &str = "@__kmpc_parallel_";
/// It only tells the passes something.
const ANNOTATION: &str = "@llvm.var.annotation";
/// Clang's label for the code of a true `if` clause.
const IF_TRUE: &str = "%omp_if.then";

/// A file and a line.
type Place = (String, i64);

/// How often each instruction occurs.
type Instructions = HashMap<String, usize>;

/// What one place was compiled to.
#[derive(Default)]
struct Code<'a> {
    function: &'a str,
    instructions: Instructions,
}

pub fn changed_sites(stock: &str, repaired: &str) -> Vec<Site> {
    if stock == repaired {
        return Vec::new();
    }
    let (before, after) = (code_by_place(stock), code_by_place(repaired));
    let absent = Code::default();
    let differs = |place: &Place| {
        let [before, after] = [&before, &after].map(|code| &code.get(place).unwrap_or(&absent).instructions);
        before != after && !only_drops_condition(before, after)
    };
    let changed: BTreeMap<_, _> = after.iter().chain(&before).filter(|(place, _)| differs(place)).collect();
    // Clang gives a launch, and some of a kernel's functions, the line of the loop below the directive.
    let follows_directive = |(file, line): &Place, code: &Code| {
        let above = changed.get(&(file.clone(), line - 1)).and_then(|above| kernel_line(above.function));
        above.is_some_and(|above| kernel_line(code.function).is_none_or(|own| own == above))
    };
    // A kernel whose parameters change is named after a later line. Clang's kernel is then gone, which marks its own.
    let kernels: HashSet<_> = before.values().filter_map(|code| kernel_line(code.function)).collect();
    let is_renamed = |code: &Code| kernel_line(code.function).is_some_and(|line| !kernels.contains(&line));
    let directives = changed.iter().filter(|(place, code)| !follows_directive(place, code) && !is_renamed(code));
    directives
        .map(|((file, line), code)| Site::repair(code.function, CHANGED).at(Some(file), Some(*line), None))
        .collect()
}

/// The line in a name such as `__omp_offloading_1_2_main_l9_omp_outlined`.
fn kernel_line(function: &str) -> Option<u32> {
    function.strip_prefix("__omp_offloading_")?.rsplit(['_', '.']).find_map(|part| part.strip_prefix('l')?.parse().ok())
}

/// The front end also drops an `if` clause that the launch has tested. That is for speed, and repairs nothing.
fn only_drops_condition(before: &Instructions, after: &Instructions) -> bool {
    let starts_region = |text: &str| text.contains(START_REGION);
    let tests = |code: &Instructions| -> usize {
        // The third argument of the call is the condition.
        let is_test = |text: &str| {
            text.contains(IF_TRUE) || (starts_region(text) && text.split(", ").nth(2).is_some_and(|c| c != "i32 1"))
        };
        code.iter().filter(|(text, _)| is_test(text)).map(|(_, count)| count).sum()
    };
    let is_old = |(text, count): (&String, &usize)| starts_region(text) || before.get(text) >= Some(count);
    !after.is_empty() && tests(after) < tests(before) && after.iter().all(is_old)
}

/// Code that clang outlines from a directive counts for the directive's line.
fn code_by_place(module: &str) -> BTreeMap<Place, Code<'_>> {
    let definitions: HashMap<_, _> =
        module.lines().filter(|line| line.starts_with(['!', '@'])).filter_map(|line| line.split_once(" = ")).collect();
    let mut places = BTreeMap::<_, Code>::new();
    let (mut function, mut directive) = ("", None);
    for line in module.lines() {
        if line.starts_with("define ") {
            function = line.split(['@', '(']).find(|part| line.contains(&format!("@{part}("))).unwrap_or_default();
            let is_outlined = ["__omp_", ".omp", "_omp_"].iter().any(|mark| function.contains(mark));
            directive = place_of(line, &definitions).filter(|_| is_outlined);
        } else if line.starts_with("  ")
            && !line.contains(ANNOTATION)
            && let Some(place) = directive.clone().or_else(|| place_of(line, &definitions))
        {
            let code = places.entry(place).or_default();
            code.function = function;
            *code.instructions.entry(without_names(line, &definitions)).or_default() += 1;
        }
    }
    places
}

/// The place in the `!dbg` of a function or an instruction.
fn place_of(line: &str, definitions: &HashMap<&str, &str>) -> Option<Place> {
    fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
        text.split_once(name)?.1.split([',', ')', ' ']).next()
    }
    let node = definitions.get(field(line, "!dbg ")?)?;
    let number = field(node, "line: ")?.parse().ok().filter(|&number| number > 0)?;
    let file = field(node, "file: ").or_else(|| field(definitions.get(field(node, "scope: ")?)?, "file: "))?;
    Some((unescape(definitions.get(file)?.split('"').nth(1)?), number))
}

/// Any change renumbers the values, metadata and constants after it. The tables of a map clause count by their content.
fn without_names(instruction: &str, definitions: &HashMap<&str, &str>) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"[%@!#]("[^"]*"|[-\w.$]+)"#).unwrap());
    let content = |name: &Captures| {
        if let Some(mark) = [START_REGION, IF_TRUE].into_iter().find(|mark| name[0].starts_with(mark)) {
            return mark;
        }
        let is_table = name[0].starts_with("@.offload_maptypes") || name[0].starts_with("@.offload_sizes");
        definitions.get(&name[0]).filter(|_| is_table).copied().unwrap_or("_")
    };
    NAME.replace_all(instruction, content).into_owned()
}

/// LLVM writes a byte that is not plain as `\` and two hexadecimal digits.
fn unescape(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.split_at_checked(2).and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            None => bytes.extend(part.as_bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
