//! The names that no file declares.

use super::Kind::{self, *};

pub struct Builtin {
    pub kind: Kind,
    /// It begins with the name.
    pub signature: &'static str,
    pub meaning: &'static str,
}

impl Builtin {
    pub fn name(&self) -> &'static str {
        self.signature.split(['(', '<', ':']).next().unwrap_or_default()
    }
}

const fn builtin(kind: Kind, signature: &'static str, meaning: &'static str) -> Builtin {
    Builtin { kind, signature, meaning }
}

#[rustfmt::skip]
pub static BUILTINS: &[Builtin] = &[
    builtin(Type, "bool", "`false` or `true`."),
    builtin(Type, "int", "A signed number of 32 bits. It is not finite; a range such as `0..N` is."),
    builtin(Type, "string", "Text, which can be compared for equality."),
    builtin(Type, "Option<T>", "`None` or `Some(x)`."),
    builtin(Type, "List<T>", "A sequence of any length, written `[a, b]`."),
    builtin(Type, "Set<T>", "Distinct values, written `set(a, b)`."),
    builtin(Type, "Map<K, V>", "A value for each of some keys, written `map(k => v)` and read as `m[k]`."),
    builtin(Variant, "None", "The `Option` without a value."),
    builtin(Variant, "Some(T)", "The `Option` with a value."),

    builtin(Function, "min(a: int, b: int) -> int", "The smaller number."),
    builtin(Function, "max(a: int, b: int) -> int", "The greater number."),
    builtin(Function, "abs(a: int) -> int", "The number without its sign."),
    builtin(Function, "len(items) -> int", "How many elements a collection has."),
    builtin(Function, "contains(items, item) -> bool", "Whether a collection has an element, or a map a key."),
    builtin(Function, "head(items: List<T>) -> T", "The first element. Faults on an empty list."),
    builtin(Function, "last(items: List<T>) -> T", "The last element. Faults on an empty list."),
    builtin(Function, "tail(items: List<T>) -> List<T>", "All but the first element. Faults on an empty list."),
    builtin(Function, "pop(items: List<T>) -> List<T>", "All but the last element. Faults on an empty list."),
    builtin(Function, "push(items: List<T>, item: T) -> List<T>", "The list with one more element at its end."),
    builtin(Function, "concat(first: List<T>, second: List<T>) -> List<T>", "One list after the other."),
    builtin(Function, "set(T, ..) -> Set<T>", "The set of these values."),
    builtin(Function, "insert(items: Set<T>, item: T) -> Set<T>", "The set with this element. A map takes a key and a value."),
    builtin(Function, "remove(items: Set<T>, item: T) -> Set<T>", "The set without this element, or the map without this key."),
    builtin(Function, "union(one: Set<T>, other: Set<T>) -> Set<T>", "The elements of either set."),
    builtin(Function, "map(K => V, ..) -> Map<K, V>", "The map of these entries. Of those with one key, the last counts."),
    builtin(Function, "get(entries: Map<K, V>, key: K) -> Option<V>", "The value for a key, if the map has it."),
    builtin(Function, "keys(entries: Map<K, V>) -> Set<K>", "The keys of a map."),
    builtin(Function, "values(entries: Map<K, V>) -> List<V>", "The values of a map, in the order of their keys."),
    builtin(Function, "size(Place) -> int", "How many tokens a place holds."),
    builtin(Function, "links(Class)", "As a domain: the objects of this class or interface that this one links to."),
    builtin(Function, "linked(object) -> bool", "Whether this object has a link to another. A property names both."),
    builtin(Function, "alive(object) -> bool", "In a property: whether an object has not ended."),
    builtin(Function, "pending(object) -> int", "How many messages wait for an object."),
    builtin(Function, "old(value: T) -> T", "In an `ensures`: the value before the firing, or at the start of the action."),
    builtin(Function, "forall(x in DOMAIN: bool) -> bool", "Whether it holds for every value."),
    builtin(Function, "exists(x in DOMAIN: bool) -> bool", "Whether it holds for some value."),
    builtin(Function, "count(x in DOMAIN: bool) -> int", "For how many values it holds."),
    builtin(Function, "sum(x in DOMAIN: int) -> int", "The sum over all values."),
    builtin(Function, "fold(x in DOMAIN, total = first: next) -> T", "The last value of a running result."),
    builtin(Function, "always(formula)", "In `ltl`: it holds from now on."),
    builtin(Function, "next(formula)", "In `ltl`: it holds after the next firing."),
    builtin(Function, "until(first, second)", "In `ltl`: the second holds now or later, and the first up to then."),
    builtin(Function, "eventually(formula)", "In `ltl`: it holds now or later. In `probability`: the probability of that."),

    builtin(Variable, "down: bool", "True from a crash to the restart."),
    builtin(Variable, "crashes: int", "How often the object has crashed."),
    builtin(Variable, "losses: int", "How many messages the inbox has lost."),
    builtin(Variable, "duplicates: int", "How many messages the inbox has duplicated."),

    builtin(Word, "std", "The standard library."),
    builtin(Word, "progress", "A run does not stop while the system itself can go on."),
    builtin(Word, "message", "A parameter of this type stands for the name of a message."),
    builtin(Word, "result", "In an `ensures`: the reply to the sync message."),
    builtin(Word, "unordered", "Pending messages are taken in any order."),
    builtin(Word, "fifo", "Pending messages form one queue."),
    builtin(Word, "fifo_per_sender", "Pending messages form a queue for each sender."),
    builtin(Word, "lossy", "A pending message may vanish; with `lossy(n)`, at most `n` times."),
    builtin(Word, "duplicating", "A received message may also stay pending; with `duplicating(n)`, at most `n` times."),
    builtin(Word, "crash", "The transition in which the object forgets what it does not keep."),
    builtin(Word, "restart", "The transition that ends the time in which the object is down."),
    builtin(Word, "inbox", "A crash loses no pending message."),
    builtin(Word, "links", "A crash keeps the object's links."),
    builtin(Word, "from: bool", "Starts in each reachable state in which this holds."),
    builtin(Word, "avoiding: bool", "A run fails if it meets this before the target."),
    builtin(Word, "within: int", "In at most this many transitions."),
    builtin(Word, "initial", "Its transition is taken when the state around it is entered, or the capsule starts."),
    builtin(Word, "history", "Enters the state as it was left, at every depth."),
    builtin(Word, "start()", "Starts the timer afresh."),
    builtin(Word, "cancel()", "Stops the timer, and removes a timeout that waits."),
    builtin(Word, "timeout", "The timer has expired."),
    builtin(Word, "end()", "Ends an optional part."),
    builtin(Word, "abort", "The block runs before the action rolls back."),
    builtin(Word, "commit", "The block runs when the action ends normally."),
];
