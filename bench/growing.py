"""Programs that grow in one dimension, for compile_time.py. Each function takes the size and returns the source."""

from __future__ import annotations

from collections.abc import Callable

PRELUDE = """
struct Best { double value; long index; };
#pragma omp declare reduction(best : Best : omp_out = omp_in.value < omp_out.value ? omp_in : omp_out) \\
  initializer(omp_priv = Best{1e300, -1})
"""
# The generated sites take these forms in turn.
SITES = [
    """double s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s) is_device_ptr(x)
for (long i = 0; i < n; i++) s += x[i] * SITE;
return s;""",
    """Best b{1e300, -1};
#pragma omp target teams distribute parallel for reduction(best : b) is_device_ptr(x)
for (long i = 0; i < n; i++) if (x[i] + SITE < b.value) b = {x[i] + SITE, i};
return b.index;""",
    """int h[16] = {};
#pragma omp target teams distribute parallel for reduction(+ : h) is_device_ptr(x)
for (long i = 0; i < n; i++) h[int(x[i] + SITE) & 15]++;
return h[0];""",
    """#pragma omp target teams distribute is_device_ptr(x)
for (long r = 0; r < n; r++) {
  double s = 0;
#pragma omp parallel for reduction(+ : s)
  for (long c = 0; c < n; c++) s += x[r * n + c] * SITE;
  x[n * n + r] = s;
}
return 0;""",
]
FAMILY_SIZE = 4


def sites(count: int) -> str:
    """Kernels that each reduce."""
    bodies = (SITES[site % len(SITES)].replace("SITE", str(site + 2)) for site in range(count))
    functions = (f"double site{site}(double *x, long n) {{\n{body}\n}}\n" for site, body in enumerate(bodies))
    return PRELUDE + "".join(functions)


def chain(depth: int, result: str, parameters: str, arguments: str, innermost: str) -> str:
    """Functions `first` to `step1`, of which each calls the next."""
    functions = [f"static {result} step1({parameters}) {{\n{innermost}\n}}\n"]
    for level in range(2, depth + 1):
        functions.append(f"static {result} step{level}({parameters}) {{ return step{level - 1}({arguments}); }}\n")
    return "".join(functions) + f"#define first step{depth}\n"


def combiner_depth(depth: int) -> str:
    """A combiner that passes its operands down a chain of calls."""
    add = "out.sum += in.sum;\nout.count += in.count;"
    return f"""struct Mean {{ double sum; long count; }};
{chain(depth, "void", "Mean &out, const Mean &in", "out, in", add)}
#pragma omp declare reduction(mean : Mean : first(omp_out, omp_in)) initializer(omp_priv = Mean{{}})
double mean(double *x, long n) {{
Mean m{{}};
#pragma omp target teams distribute parallel for reduction(mean : m) is_device_ptr(x)
for (long i = 0; i < n; i++) m.sum += x[i], m.count++;
return m.sum / m.count;
}}
"""


def region_depth(depth: int) -> str:
    """A chain of calls from a kernel's sequential code down to a parallel region that reduces."""
    region = """double s = 0;
#pragma omp parallel for reduction(+ : s)
for (long c = 0; c < n; c++) s += row[c];
return s;"""
    return f"""{chain(depth, "double", "const double *row, long n", "row, n", region)}
void row_sums(double *x, long n) {{
#pragma omp target teams distribute is_device_ptr(x)
for (long r = 0; r < n; r++) x[n * n + r] = first(x + r * n, n);
}}
"""


def body_depth(depth: int) -> str:
    """A chain of calls from the body of a loop that reduces down to omp_get_thread_num."""
    return f"""#include <omp.h>
{chain(depth, "double", "double value", "value", "return value + omp_get_thread_num();")}
double sum(double *x, long n) {{
double s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s) is_device_ptr(x)
for (long i = 0; i < n; i++) s += first(x[i]);
return s;
}}
"""


def family(number: int, size: int) -> str:
    """An abstract base, `size` classes derived from it, and a kernel that constructs them and calls one."""
    # A signature of its own leaves a call few targets. The odd families share one, which leaves it many.
    result = "Shared" if number % 2 else "Own"
    derived = (
        f"struct D{k} : Base {{ {result} apply(double v) const override {{ return {{v * {k + 2} + {number}}}; }} }};"
        for k in range(size)
    )
    return f"""namespace family{number} {{
struct Own {{ double value; }};
struct Base {{ virtual {result} apply(double) const = 0; }};
{" ".join(derived)}
void run(double *x, long n) {{
#pragma omp target teams distribute parallel for is_device_ptr(x)
for (long i = 0; i < n; i++) {{
  {" ".join(f"D{k} d{k};" for k in range(size))}
  const Base *objects[] = {{{", ".join(f"&d{k}" for k in range(size))}}};
  const {result} result = objects[i % {size}]->apply(x[i]);
  x[i] = result.value;
}}
}}
}}
"""


def classes(count: int) -> str:
    """Classes with a virtual method, constructed and called on the device."""
    sizes = (min(FAMILY_SIZE, count - done) for done in range(0, count, FAMILY_SIZE))
    return "struct Shared { double value; };\n" + "".join(family(number, size) for number, size in enumerate(sizes))


DIMENSIONS: dict[str, Callable[[int], str]] = {
    "sites": sites,
    "combiner-depth": combiner_depth,
    "region-depth": region_depth,
    "body-depth": body_depth,
    "classes": classes,
}
