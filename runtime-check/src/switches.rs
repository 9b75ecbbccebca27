//! The plugin's `-warpfold-*` switches among compiler flags.

/// What may stand before a switch, longest first.
const CARRIERS: [&[&str]; 2] = [&["-Xclang", "-mllvm", "-Xclang"], &["-mllvm"]];

/// Splits `flags` into the others and the bare switches.
pub fn separate(flags: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut others, mut switches) = (Vec::new(), Vec::new());
    for flag in flags {
        let bare = flag.strip_prefix("-mllvm=").unwrap_or(flag);
        if !bare.starts_with("-warpfold-") && !bare.starts_with("--warpfold-") {
            others.push(flag.as_str());
            continue;
        }
        let carrier = CARRIERS.iter().find(|carrier| others.ends_with(carrier));
        others.truncate(others.len() - carrier.map_or(0, |carrier| carrier.len()));
        switches.push(bare.to_owned());
    }
    (others.into_iter().map(str::to_owned).collect(), switches)
}

/// The spelling that keeps a switch from the offload linker, which does not load the plugin.
pub fn for_clang(switch: &str) -> [String; 4] {
    ["-Xclang", "-mllvm", "-Xclang", switch].map(str::to_owned)
}

/// The switches in LLVM's help text.
pub fn in_help(help: &str) -> Vec<String> {
    let options = help.lines().filter_map(|line| line.split_whitespace().next()?.strip_prefix("--warpfold-"));
    options.filter(|name| *name != "verify-each").map(|name| format!("-warpfold-{name}")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_is_found_and_other_options_stay() {
        let line = "-Xclang -mllvm -Xclang -warpfold-a=false -mllvm -other -mllvm --warpfold-b -g -mllvm=-warpfold-c \
                    -warpfold-d -I warpfold-e";
        let (others, switches) = super::separate(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
        assert_eq!(others.join(" "), "-mllvm -other -g -I warpfold-e");
        assert_eq!(switches.join(" "), "-warpfold-a=false --warpfold-b -warpfold-c -warpfold-d");
    }
}
