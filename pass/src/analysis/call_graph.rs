//! The call graph: which functions lead to which.
//!
//! A graph holds only the part of the module that lies below or above its roots, so a question costs what its answer is
//! worth. It shows the IR as it was when the graph was built. Nothing here recurses, so call chains can be of any depth.

use indexmap::IndexSet;
use llvm::{Function, FunctionExt, Value};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// How one function leads to another, from the most direct way to the least.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Link {
    /// It calls it.
    Call,
    /// It passes it as an argument, as the start of a parallel region does.
    Callback,
    /// It can get its address in any other way, also from a global variable such as a vtable.
    Reference,
}

#[derive(Clone, Copy)]
pub struct Edge<'c> {
    /// The instruction of `from` that names `to`, or a constant that leads to it.
    pub at: Value<'c>,
    pub from: Function<'c>,
    pub to: Function<'c>,
    pub link: Link,
}

pub struct CallGraph<'c> {
    /// A function's place here is its node's index.
    functions: IndexSet<Function<'c>>,
    /// Edges lead from caller to callee, whichever way the graph was built.
    graph: DiGraph<(), Edge<'c>>,
}

impl<'c> CallGraph<'c> {
    /// The roots and all that they lead to, by links no weaker than `weakest` that `follows` accepts.
    pub fn below(
        roots: impl IntoIterator<Item = Function<'c>>,
        weakest: Link,
        mut follows: impl FnMut(&Edge<'c>) -> bool,
    ) -> Self {
        Self::build(roots, |from| edges_from(from, weakest).into_iter().filter(&mut follows).collect())
    }

    /// The roots and all that lead to them, by links no weaker than `weakest` that `follows` accepts.
    pub fn above(
        roots: impl IntoIterator<Item = Function<'c>>,
        weakest: Link,
        mut follows: impl FnMut(&Edge<'c>) -> bool,
    ) -> Self {
        Self::build(roots, |to| edges_to(to, weakest).into_iter().filter(&mut follows).collect())
    }

    /// The same as [`Self::below`] by callbacks, where an indirect call leads to each of the `targets` of its type.
    pub fn as_linked(roots: impl IntoIterator<Item = Function<'c>>, targets: &[Function<'c>]) -> Self {
        Self::build(roots, |from| {
            let mut edges = edges_from(from, Link::Callback);
            for at in from.instructions().into_iter().filter(|at| at.as_call().is_some() && at.callee().is_none()) {
                // The runtime calls a region with pointers for all its arguments.
                let named = at.called_value().and_then(Value::as_function);
                let fits = |to: &Function| named.is_none() && Some(to.get_type()) == at.called_type();
                let reached = targets.iter().copied().filter(fits).chain(named);
                edges.extend(reached.map(|to| Edge { at, from, to, link: Link::Call }));
            }
            edges
        })
    }

    fn build(
        roots: impl IntoIterator<Item = Function<'c>>,
        mut edges_of: impl FnMut(Function<'c>) -> Vec<Edge<'c>>,
    ) -> Self {
        let mut functions = IndexSet::from_iter(roots);
        let mut edges = Vec::new();
        let mut next = 0;
        while let Some(&function) = functions.get_index(next) {
            for edge in edges_of(function) {
                let [from, to] = [edge.from, edge.to].map(|end| NodeIndex::new(functions.insert_full(end).0));
                edges.push((from, to, edge));
            }
            next += 1;
        }
        let mut graph = DiGraph::with_capacity(functions.len(), edges.len());
        for _ in &functions {
            graph.add_node(());
        }
        graph.extend_with_edges(edges);
        Self { functions, graph }
    }

    /// The roots first, then the others in the order of their distance.
    pub fn functions(&self) -> impl Iterator<Item = Function<'c>> {
        self.functions.iter().copied()
    }

    pub fn contains(&self, function: Function<'c>) -> bool {
        self.functions.contains(&function)
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge<'c>> {
        self.graph.edge_weights().copied()
    }

    /// The graph's calls of a function.
    pub fn calls_of(&self, function: Function<'c>) -> Vec<Value<'c>> {
        let Some(node) = self.functions.get_index_of(&function) else { return Vec::new() };
        let edges = self.graph.edges_directed(NodeIndex::new(node), petgraph::Incoming).map(|edge| *edge.weight());
        edges.filter(|edge| edge.link == Link::Call).map(|edge| edge.at).collect()
    }

    /// The sets of functions that lead to one another, each after all that it leads to. This is the order in which to
    /// compute a summary of each function from those of its callees.
    pub fn bottom_up(&self) -> Vec<Vec<Function<'c>>> {
        let functions = |nodes: Vec<NodeIndex>| nodes.into_iter().map(|node| self.functions[node.index()]).collect();
        kosaraju_scc(&self.graph).into_iter().map(functions).collect()
    }

    /// The functions that lead back to themselves.
    pub fn recursive(&self) -> IndexSet<Function<'c>> {
        let direct = self.edges().filter(|edge| edge.from == edge.to).map(|edge| edge.to);
        self.bottom_up().into_iter().filter(|cycle| cycle.len() > 1).flatten().chain(direct).collect()
    }
}

fn link_at<'c>(instruction: Value<'c>, to: Function<'c>) -> Link {
    if instruction.callee() == Some(to) {
        Link::Call
    } else if instruction.arguments().contains(&to.into()) {
        Link::Callback
    } else {
        Link::Reference
    }
}

fn edges_from(from: Function, weakest: Link) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut constants = IndexSet::new();
    for at in from.instructions() {
        edges.extend(at.callee().map(|to| Edge { at, from, to, link: Link::Call }));
        if weakest >= Link::Callback {
            let callbacks = at.arguments().into_iter().filter_map(Value::as_function);
            edges.extend(callbacks.map(|to| Edge { at, from, to, link: Link::Callback }));
        }
        if weakest == Link::Reference {
            let is_linked =
                |operand: &Value| operand.as_function().is_some_and(|to| link_at(at, to) != Link::Reference);
            let found = add_constants(&mut constants, at.operands().into_iter().filter(|operand| !is_linked(operand)));
            let targets = found.into_iter().filter_map(Value::as_function);
            edges.extend(targets.map(|to| Edge { at, from, to, link: Link::Reference }));
        }
    }
    edges
}

fn edges_to(to: Function, weakest: Link) -> Vec<Edge> {
    let mut edges = Vec::new();
    // The function, and the constants that hold it.
    let mut holders = IndexSet::from([Value::from(to)]);
    let mut next = 0;
    while let Some(&holder) = holders.get_index(next) {
        for at in holder.users() {
            match at.function() {
                Some(from) => edges.push(Edge { at, from, to, link: link_at(at, to) }),
                // Calls through an alias are direct too.
                None if at.as_function().is_none() && (weakest == Link::Reference || next == 0) => {
                    _ = holders.insert(at)
                }
                None => {}
            }
        }
        next += 1;
    }
    edges.retain(|edge| edge.link <= weakest);
    edges
}

/// Adds the constants among these values, their parts and the initial values of variables. Gives those that are new.
fn add_constants<'c>(known: &mut IndexSet<Value<'c>>, values: impl Iterator<Item = Value<'c>>) -> Vec<Value<'c>> {
    let first = known.len();
    known.extend(values.filter(|value| value.is_constant()));
    let mut next = first;
    while let Some(&constant) = known.get_index(next) {
        known.extend(constant.operands());
        next += 1;
    }
    known[first..].iter().copied().collect()
}

/// A constant, its parts and the initial values of the variables among them.
pub fn constants_within(constant: Value) -> Vec<Value> {
    add_constants(&mut IndexSet::new(), [constant].into_iter())
}

/// The global variables whose addresses these functions can get.
pub fn referenced_globals<'c>(functions: impl IntoIterator<Item = Function<'c>>) -> Vec<Value<'c>> {
    let operands = functions.into_iter().flat_map(FunctionExt::instructions).flat_map(Value::operands);
    let mut constants = add_constants(&mut IndexSet::new(), operands);
    constants.retain(|constant| constant.as_global_variable().is_some());
    constants
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "
        @table = constant [1 x ptr] [ptr @method]
        declare void @start(ptr)
        define void @kernel() {
          call void @even()
          call void @start(ptr @region)
          %method = load ptr, ptr @table
          ret void
        }
        define void @even() { call void @odd()  ret void }
        define void @odd() { call void @even()  call void @leaf()  ret void }
        define void @region() { call void @leaf()  call void @region()  ret void }
        define void @method() { ret void }
        define void @leaf() { ret void }";

    fn names<'c>(functions: impl IntoIterator<Item = Function<'c>>) -> String {
        let mut names: Vec<_> = functions.into_iter().map(FunctionExt::name).collect();
        names.sort();
        names.join(" ")
    }

    #[test]
    fn weaker_links_reach_further() {
        llvm::with_parsed(IR, |module| {
            let below = |link| names(CallGraph::below(module.function("kernel"), link, |_| true).functions());
            assert_eq!(below(Link::Call), "even kernel leaf odd start");
            assert_eq!(below(Link::Callback), "even kernel leaf odd region start");
            assert_eq!(below(Link::Reference), "even kernel leaf method odd region start");

            let above = |name, link| names(CallGraph::above(module.function(name), link, |_| true).functions());
            assert_eq!(above("region", Link::Call), "region");
            assert_eq!(above("region", Link::Callback), "kernel region");
            assert_eq!(above("method", Link::Callback), "method");
            assert_eq!(above("method", Link::Reference), "kernel method");
        });
    }

    #[test]
    fn callees_come_before_their_callers() {
        llvm::with_parsed(IR, |module| {
            let graph = CallGraph::below(module.function("kernel"), Link::Call, |edge| edge.to.has_final_body());
            assert_eq!(graph.bottom_up().into_iter().map(names).collect::<Vec<_>>(), ["leaf", "even odd", "kernel"]);
        });
    }

    #[test]
    fn recursion_is_direct_or_mutual() {
        llvm::with_parsed(IR, |module| {
            let graph = CallGraph::above(module.function("leaf"), Link::Callback, |_| true);
            assert_eq!(names(graph.recursive()), "even odd region");
        });
    }

    #[test]
    fn a_deep_chain_needs_no_stack() {
        let link = |at: usize| format!("define void @f{at}() {{ call void @f{}()  ret void }}\n", at + 1);
        let text = (0..50_000).map(link).collect::<String>() + "declare void @f50000()";
        llvm::with_parsed(&text, |module| {
            let order = CallGraph::below(module.function("f0"), Link::Call, |_| true).bottom_up();
            assert_eq!((order.len(), order[0][0].name()), (50_001, "f50000".into()));
        });
    }
}
