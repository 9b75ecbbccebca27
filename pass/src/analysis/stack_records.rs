//! Reads the records and arrays that clang fills on the stack for one call.
//!
//! ```text
//! %list  = alloca [2 x ptr]
//! %entry = getelementptr [2 x ptr], ptr %list, i64 0, i64 1
//! store ptr %value, ptr %entry
//! call void @reader(ptr %list)
//! ```

use std::collections::HashMap;

use llvm::{Module, Value};

use super::{Access, Pointers, is_filler};

/// The store to each offset of a stack object, if `reader` is its only other user and no offset is written twice.
pub fn field_stores<'c>(module: &Module<'c>, record: Value<'c>, reader: Value<'c>) -> Option<HashMap<i64, Value<'c>>> {
    let mut stores = HashMap::new();
    for found in Pointers::derived_from(record).uses() {
        if found.user == reader || found.access == Access::Marker || is_filler(found.user) {
            continue;
        }
        let (base, offset) = module.base_and_offset(found.pointer);
        if !matches!(found.access, Access::Store(_)) || base != record || stores.insert(offset, found.user).is_some() {
            return None;
        }
    }
    Some(stores)
}

/// The stores that fill a stack array of pointers, in the order of its entries.
pub fn array_stores<'c>(module: &Module<'c>, array: Value<'c>, reader: Value<'c>) -> Option<Vec<Value<'c>>> {
    let length = array.allocated_type().filter(|ty| ty.is_array_type())?.into_array_type().len();
    let stores = field_stores(module, array, reader).filter(|stores| stores.len() == length as usize)?;
    let stores_pointer = |store: &Value| store.operand(0).is_some_and(Value::is_pointer);
    (0..i64::from(length)).map(|entry| stores.get(&(entry * 8)).copied().filter(stores_pointer)).collect()
}
