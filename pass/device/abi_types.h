// dynamic_cast and typeid. The front-end part calls these functions, and src/passes/abi/descriptors.rs makes the data.
#pragma once

struct Type;

// A direct or indirect base. The list is flat because recursion would need a stack of unknown size.
struct Base {
  const Type *type;
  // Where the whole object's vtable has the offset of the virtual base that holds this one; 0 if none does.
  long anchor;
  long offset;
  long is_public;
};

// It starts as libstdc++'s std::type_info does. A '*' before the name marks a type that is local to its file.
struct Type {
  const void *unused_vtable;
  const char *name;
  size_t name_hash;
  // Negative if the file was compiled without the front-end part.
  long base_count;
  const Base *bases;
};

// The one way to an object's vtable. It is weak so that the calls stay until the library is linked in.
extern "C" SUPPLIED const long *__warpfold_vtable_of(const char *object) {
  return *reinterpret_cast<const long *const *>(object);
}

namespace {

constexpr int OffsetToTop = -2, TypeSlot = -1;

const Type *known(const Type *type) {
  if (!type)
    stop("dynamic_cast or typeid met an object with no type information: ",
         "compile each file that uses its class with -fplugin and -fpass-plugin, and without -fno-rtti");
  return type;
}

const Type *type_in(const long *vtable) { return known(reinterpret_cast<const Type *const *>(vtable)[TypeSlot]); }

// Files that are not linked together on the device each have their own copy of a type.
bool is_same(const Type *left, const Type *right) {
  if (left == right)
    return true;
  if (left->name_hash != right->name_hash || *left->name == '*')
    return false;
  const char *a = left->name, *b = right->name;
  while (*a && *a == *b)
    ++a, ++b;
  return *a == *b;
}

// Virtual bases are found through the vtable, since they lie elsewhere while the object is constructed as a base.
const char *address_of(const Base &base, const char *whole) {
  return whole + (base.anchor ? __warpfold_vtable_of(whole)[base.anchor / long(sizeof(long))] : 0) + base.offset;
}

bool has_public_base(const Type *type, const char *whole, const Type *part_type, const char *part) {
  for (long at = 0; at < type->base_count; ++at)
    if (const Base &base = type->bases[at];
        base.is_public && address_of(base, whole) == part && is_same(base.type, part_type))
      return true;
  return false;
}

// The rules of [expr.dynamic.cast]: down to the one `to` that holds the object, or else across through the whole.
__attribute__((noinline)) const char *search(const Type *type, const char *whole, const Type *from, const char *object,
                                             const Type *to) {
  if (is_same(type, to))
    return has_public_base(to, whole, from, object) ? whole : nullptr;
  if (type->base_count < 0)
    stop("dynamic_cast met an object from a file that was compiled without -fplugin: ", type->name);

  const char *holder = nullptr, *sibling = nullptr;
  int holders = 0, candidates = 0;
  for (long at = 0; at < type->base_count; ++at) {
    const Base &base = type->bases[at];
    if (!is_same(base.type, to))
      continue;
    const char *candidate = address_of(base, whole);
    ++candidates;
    sibling = base.is_public ? candidate : nullptr;
    if (has_public_base(to, candidate, from, object))
      holder = candidate, ++holders;
  }
  if (holders == 1)
    return holder;
  return candidates == 1 && has_public_base(type, whole, from, object) ? sibling : nullptr;
}

} // namespace

extern "C" {
SUPPLIED const void *__warpfold_cast_pointer(const char *object, const Type *from, const Type *to) {
  if (!object)
    return nullptr;
  const long *vtable = __warpfold_vtable_of(object);
  const char *whole = object + vtable[OffsetToTop];
  const Type *type = type_in(vtable);
  // The usual cast: to the object's own class, from a base that is known once the constants are folded.
  if (type == to && has_public_base(to, whole, from, object))
    return whole;
  return search(type, whole, from, object, to);
}

SUPPLIED const void *__warpfold_cast_reference(const char *object, const Type *from, const Type *to) {
  const void *result = __warpfold_cast_pointer(object, from, to);
  if (!result)
    __cxa_bad_cast();
  return result;
}

SUPPLIED const void *__warpfold_cast_to_void(const char *object) {
  return object ? object + __warpfold_vtable_of(object)[OffsetToTop] : nullptr;
}

SUPPLIED const void *__warpfold_type_of(const char *object) {
  if (!object)
    __cxa_bad_typeid();
  return type_in(__warpfold_vtable_of(object));
}

// For a type that clang's own code has read from a vtable.
SUPPLIED const void *__warpfold_known_type(const Type *type) { return known(type); }
}

namespace std {

// Behind type_info::hash_code. It is the 64-bit MurmurHash2, so that the host computes the same values.
SUPPLIED size_t _Hash_bytes(const void *start, size_t size, size_t seed) {
  constexpr size_t Factor = 0xc6a4a7935bd1e995;
  const auto fold = [](size_t word) { return word ^ word >> 47; };
  size_t hash = seed ^ size * Factor;
  for (size_t at = 0; at < size; at += 8) {
    size_t word = 0;
    for (size_t byte = 0; byte < 8 && at + byte < size; ++byte)
      word |= size_t(static_cast<const unsigned char *>(start)[at + byte]) << 8 * byte;
    hash = (hash ^ (size - at >= 8 ? fold(word * Factor) * Factor : word)) * Factor;
  }
  return fold(fold(hash) * Factor);
}

} // namespace std
