//! Programs that call virtual methods of a random class hierarchy, in OpenMP or in CUDA.

use fastrand::Rng;

use super::by_value::ByValue;
use super::casts::Casts;
use super::{Code, Steps, maybe, one_in, pick};

const METHODS: u32 = 3;
const CALLS: u32 = 40;

#[derive(Debug, Clone, PartialEq)]
struct Class {
    /// Counted modulo the number of earlier classes, the root included.
    base: usize,
    /// A second base: an unrelated class where inheritance is virtual, else the interface `Side`.
    second: Option<usize>,
    /// A bit for each method.
    overrides: u32,
    /// Its methods call those of its base.
    chains: bool,
    calls_while_constructing: bool,
}

/// Where the objects live.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Storage {
    Stack,
    Heap,
    /// Constructed in one kernel and used in the next.
    Placed,
    /// In OpenMP, constructed by the host, and then mapped or copied as bytes. In CUDA they are placed.
    Mapped,
    Copied,
    /// Every other one is mapped, and the rest are placed.
    Mixed,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Hierarchy {
    classes: Vec<Class>,
    /// A bit for each method that is pure in the root.
    pure: u32,
    virtual_bases: bool,
    storage: Storage,
    /// The calls are in a function that is not inlined.
    out_of_line: bool,
    casts: Casts,
    by_value: ByValue,
}

/// A class's place in the hierarchy. Class 0 is the root.
#[derive(Default, Clone)]
struct Shape {
    ancestors: Vec<usize>,
    has_side: bool,
    /// A bit for each method that is still pure.
    pure: u32,
}

impl Hierarchy {
    pub fn random(rng: &mut Rng) -> Self {
        let class = |rng: &mut Rng| Class {
            base: rng.u32(..60) as usize,
            second: maybe(rng, 3, &[1, 2, 3, 4]),
            overrides: rng.u32(..1 << METHODS),
            chains: one_in(rng, 3),
            calls_while_constructing: one_in(rng, 4),
        };
        Self {
            classes: (0..rng.u32(1..=6)).map(|_| class(rng)).collect(),
            pure: rng.u32(..1 << METHODS),
            virtual_bases: one_in(rng, 3),
            storage: pick(
                rng,
                &[Storage::Stack, Storage::Heap, Storage::Placed, Storage::Mapped, Storage::Copied, Storage::Mixed],
            ),
            out_of_line: rng.bool(),
            casts: Casts::random(rng),
            by_value: ByValue::random(rng),
        }
    }

    pub fn simpler(&self) -> Vec<Self> {
        let mut steps = Steps::of(self);
        steps.list(
            |it| &mut it.classes,
            |class| {
                let mut steps = Steps::of(class);
                steps.add(|it| it.second = None);
                steps.add(|it| it.base = 0);
                steps.add(|it| it.overrides = 0);
                steps.add(|it| it.chains = false);
                steps.add(|it| it.calls_while_constructing = false);
                steps.found
            },
        );
        steps.add(|it| it.pure = 0);
        steps.add(|it| it.virtual_bases = false);
        steps.add(|it| it.storage = Storage::Stack);
        steps.add(|it| it.out_of_line = false);
        steps.found.extend(self.casts.simpler().into_iter().map(|casts| Self { casts, ..self.clone() }));
        self.by_value.simpler().into_iter().for_each(|simpler| steps.add(|it| it.by_value = simpler));
        steps.found
    }

    /// Defines the classes, and returns the shapes of all of them.
    fn define(&self, code: &mut Code) -> Vec<Shape> {
        code.line(Casts::DECLARATION);
        self.by_value.define_parameters(code);
        code.line("struct Side {");
        code.line("u64 tag = 11;");
        code.line("BOTH virtual u64 side(u64 x) const = 0;");
        code.line("};");
        code.line("struct C0 {");
        code.line("u64 state = 1, *ended = nullptr;");
        code.line("BOTH virtual ~C0() { if (ended) *ended += state; }");
        code.line("BOTH virtual const Side *as_side() const { return nullptr; }");
        self.by_value.define_method(code, 0, None);
        for method in 0..METHODS {
            let body = if self.pure >> method & 1 == 1 {
                "= 0;".to_owned()
            } else {
                format!("{{ return x + state + {method}; }}")
            };
            code.line(format!("BOTH virtual u64 m{method}(u64 x) const {body}"));
        }
        code.line("};");
        let mut shapes = vec![Shape { ancestors: vec![0], has_side: false, pure: self.pure }];
        for (id, class) in (1..).zip(&self.classes) {
            let shape = self.define_class(code, id, class, &shapes);
            shapes.push(shape);
        }
        shapes
    }

    fn define_class(&self, code: &mut Code, id: usize, class: &Class, shapes: &[Shape]) -> Shape {
        let base = class.base % id;
        let mut shape = shapes[base].clone();
        let access = if self.virtual_bases { "virtual " } else { "" };
        let mut bases = format!("{access}C{base}");
        // The last class is concrete, and a class that joins two others must settle every method.
        let mut overrides = class.overrides | if id == self.classes.len() { shape.pure } else { 0 };
        let unrelated =
            |&other: &usize| !shapes[base].ancestors.contains(&other) && !shapes[other].ancestors.contains(&base);
        match class.second.map(|second| second % id).filter(|other| self.virtual_bases && unrelated(other)) {
            Some(other) => {
                bases += &format!(", virtual C{other}");
                shape.ancestors.extend(&shapes[other].ancestors);
                shape.has_side |= shapes[other].has_side;
                overrides = (1 << METHODS) - 1;
            }
            None if class.second.is_some() && !shape.has_side => {
                bases = format!("{access}Side, {bases}");
                shape.has_side = true;
            }
            None => {}
        }
        shape.ancestors.push(id);
        shape.pure &= !overrides;
        code.line(format!("struct C{id} : {bases} {{"));
        code.line(format!("int own{id} = {};", id * 7));
        let callable = (0..METHODS).find(|method| shape.pure >> method & 1 == 0);
        if let Some(method) = callable.filter(|_| class.calls_while_constructing) {
            code.line(format!(
                "BOTH C{id}() {{ const C0 *self = this; state += self->m{method}(2) + identify(self); }}"
            ));
        }
        code.line(format!("BOTH ~C{id}() override {{ state += own{id}; }}"));
        for method in (0..METHODS).filter(|method| overrides >> method & 1 == 1) {
            let chained = class.chains && shapes[base].pure >> method & 1 == 0;
            let input = if chained { format!("C{base}::m{method}(x)") } else { "x".to_owned() };
            code.line(format!(
                "BOTH u64 m{method}(u64 x) const override {{ return {input} * {} + own{id} + state; }}",
                3 + 2 * method
            ));
        }
        if overrides & 1 == 1 {
            self.by_value.define_method(code, id, class.chains.then_some(base));
        }
        if shape.has_side && class.second.is_some() {
            code.line("BOTH const Side *as_side() const override { return this; }");
            code.line(format!("BOTH u64 side(u64 x) const override {{ return x * tag + own{id}; }}"));
        }
        code.line("};");
        shape
    }

    fn define_builder(&self, code: &mut Code, start: &str, concrete: &[usize]) {
        code.line(format!("{start}(u64 *at, long k) {{"));
        code.line(format!("switch (mix(k) % {}) {{", concrete.len()));
        for (case, id) in concrete.iter().enumerate() {
            code.line(match self.storage {
                Storage::Stack => format!("case {case}: {{ C{id} it; at[0] = use(&it, k); it.ended = at; break; }}"),
                Storage::Heap => format!("case {case}: at[1] = u64(static_cast<C0 *>(new C{id})); break;"),
                _ => format!("case {case}: at[1] = u64(static_cast<C0 *>(new (at + 2) C{id})) - u64(at); break;"),
            });
        }
        code.line("}");
        code.line("}");
    }

    pub fn source(&self, cuda: bool) -> String {
        let mut code = Code::default();
        code.pragma("begin declare target");
        let shapes = self.define(&mut code);
        self.casts.define(&mut code, shapes.len());
        self.by_value.define_caller(&mut code);
        let concrete: Vec<_> = (0..shapes.len()).filter(|&id| shapes[id].pure == 0).collect();
        code.line(format!(
            "BOTH {}u64 use(const C0 *it, u64 x) {{",
            if self.out_of_line { "__attribute__((noinline)) " } else { "" }
        ));
        code.line("const Side *side = it->as_side();");
        code.line(
            "return it->m0(x) + it->m1(it->m2(x)) + (side ? side->side(x) : 0) + identify(it) + by_value(it, x);",
        );
        code.line("}");
        // Each trip has a slot of `slot` words: its result, its object's address or offset, then the object.
        let sizes: Vec<_> = concrete.iter().map(|id| format!("sizeof(C{id})")).collect();
        code.line(format!("constexpr long slot = 2 + ({}) / 8;", sizes.join(" + ")));
        self.define_builder(&mut code, "BOTH void first", &concrete);
        code.line("BOTH u64 second(u64 *at, long k) {");
        if self.storage != Storage::Stack {
            let start = if self.storage == Storage::Heap { "0" } else { "u64(at)" };
            code.line(format!("C0 *it = reinterpret_cast<C0 *>({start} + at[1]);"));
            code.line("at[0] = use(it, k);");
            code.line("it->ended = at;");
            code.line(if self.storage == Storage::Heap { "delete it;" } else { "it->~C0();" });
        }
        code.line("return at[0];");
        code.line("}");
        code.pragma("end declare target");
        // Calls test for the classes that host code is seen to construct, and look any other up.
        if matches!(self.storage, Storage::Copied | Storage::Mixed) {
            self.define_builder(&mut code, "void first_on_host", &concrete);
        }
        if cuda {
            code.line("__global__ void first_kernel(u64 *slots) { first(slots + threadIdx.x * slot, threadIdx.x); }");
            code.line("__global__ void second_kernel(u64 *slots, u64 *out) { out[threadIdx.x] = second(slots + threadIdx.x * slot, threadIdx.x); }");
        }
        code.both_forms(CALLS.into(), |code| if cuda { cuda_statements(code) } else { statements(code, self.storage) });
        code.text
    }
}

fn statements(code: &mut Code, storage: Storage) {
    let on_host = match storage {
        Storage::Mapped => Some("k++) first"),
        Storage::Copied => Some("k++) first_on_host"),
        Storage::Mixed => Some("k += 2) first_on_host"),
        _ => None,
    };
    code.line("u64 slots[count * slot] = {};");
    if let Some(call) = on_host {
        code.line(format!("for (long k = 0; k < count; {call}(slots + k * slot, k);"));
    }
    code.pragma(if storage == Storage::Copied {
        "target data map(alloc : slots)"
    } else {
        "target data map(to : slots)"
    });
    code.line("{");
    if storage == Storage::Copied && !code.serial {
        code.line(
            "omp_target_memcpy(omp_get_mapped_ptr(slots, 0), slots, sizeof slots, 0, 0, 0, omp_get_initial_device());",
        );
    }
    if !matches!(storage, Storage::Mapped | Storage::Copied) {
        code.pragma("target teams distribute parallel for");
        let steps = if on_host.is_some() { "1; k < count; k += 2" } else { "0; k < count; k++" };
        code.line(format!("for (long k = {steps}) first(slots + k * slot, k);"));
    }
    code.pragma("target teams distribute parallel for map(out[:count])");
    code.line("for (long k = 0; k < count; k++) out[k] = second(slots + k * slot, k);");
    code.line("}");
}

fn cuda_statements(code: &mut Code) {
    if code.serial {
        return statements(code, Storage::Placed);
    }
    code.line("cudaDeviceSetLimit(cudaLimitStackSize, 4096);");
    code.line("u64 *memory;");
    code.line("cudaMalloc(&memory, count * (slot + 1) * sizeof(u64));");
    code.line("first_kernel<<<1, count>>>(memory + count);");
    code.line("second_kernel<<<1, count>>>(memory + count, memory);");
    code.line("if (cudaMemcpy(out, memory, count * sizeof(u64), cudaMemcpyDeviceToHost) != cudaSuccess) abort();");
    code.line("cudaFree(memory);");
}
