#include "core/ir/op/attributes.h"

#include <bit>

#include <absl/algorithm/container.h>
#include <absl/hash/hash.h>

namespace hloscope {
namespace {

const AttributeKind& KindFor(Opcode opcode) {
  static constexpr const AttributeKind& (*kKinds[])() = {
#define HLOSCOPE_OPCODE(enumerator, spelling, arity, attributes, ...) &KindOf<attributes>,
#include "core/ir/op/opcodes.def"
#undef HLOSCOPE_OPCODE
  };
  return kKinds[static_cast<size_t>(opcode)]();
}

// What a field refers to, whichever kind of reference it has.
template <typename T>
const T& Target(const T* value) {
  return *value;
}
uint32_t Target(const float* value) { return std::bit_cast<uint32_t>(*value); }
uint8_t Target(const EnumRef<const uint8_t>& ref) { return *ref.value; }
int64_t Target(const DimensionRef<const int64_t>& ref) { return *ref.value; }

template <typename T>
Field::Ref ReadOnly(T* value) {
  return static_cast<const T*>(value);
}
Field::Ref ReadOnly(EnumRef<uint8_t> ref) {
  return EnumRef<const uint8_t>{ref.value, ref.spellings};
}
Field::Ref ReadOnly(DimensionRef<int64_t> ref) { return DimensionRef<const int64_t>{ref.value}; }

// Enough to tell most unequal values apart. The rare types are left to equality.
template <typename T>
size_t HashValue(const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<size_t>(value);
  } else if constexpr (std::is_same_v<T, Dims> || std::is_same_v<T, std::string> ||
                       std::is_same_v<T, std::optional<int64_t>>) {
    return absl::Hash<T>()(value);
  } else if constexpr (std::is_same_v<T, std::optional<Literal>>) {
    return value ? value->Hash() : 0;
  } else if constexpr (std::is_same_v<T, std::vector<SliceRange>>) {
    size_t hash = 0;
    for (const SliceRange& range : value) hash = absl::HashOf(hash, range.start, range.limit);
    return hash;
  } else if constexpr (std::is_same_v<T, std::vector<PaddingDimension>>) {
    size_t hash = 0;
    for (const PaddingDimension& each : value) hash = absl::HashOf(hash, each.low, each.high);
    return hash;
  } else if constexpr (std::is_same_v<T, Window>) {
    size_t hash = 0;
    for (const WindowDimension& each : value) {
      hash = absl::HashOf(hash, each.size, each.stride, each.padding_low, each.window_dilation);
    }
    return hash;
  } else {
    return 0;
  }
}

}  // namespace

bool SameValue(const Field& a, const Field& b) {
  return std::visit(
      [&]<typename Ref>(const Ref& ours) {
        const Ref* theirs = std::get_if<Ref>(&b.value);
        return theirs != nullptr && Target(ours) == Target(*theirs);
      },
      a.value);
}

Attributes Attributes::Blank(Opcode opcode, std::vector<MutableField>& fields) {
  const AttributeKind& kind = KindFor(opcode);
  fields.clear();
  if (&kind == &KindOf<NoAttributes>()) return {};
  Attributes attributes(kind, kind.make_blank());
  kind.list_fields(attributes.value_.get(), fields);
  return attributes;
}

Attributes Attributes::DefaultFor(Opcode opcode) {
  std::vector<MutableField> fields;
  Attributes attributes = Blank(opcode, fields);
  // Attributes of the wrong kind make the builder refuse the op.
  const bool needs_some = absl::c_any_of(
      fields, [](const MutableField& f) { return f.presence != Presence::kOptional; });
  return needs_some ? Attributes() : attributes;
}

bool Attributes::Suits(Opcode opcode) const { return kind_ == &KindFor(opcode); }

std::vector<Field> Attributes::Fields() const {
  if (value_ == nullptr) return {};
  thread_local std::vector<MutableField> writable;
  writable.clear();
  kind_->list_fields(value_.get(), writable);
  std::vector<Field> fields;
  fields.reserve(writable.size());
  for (const MutableField& field : writable) {
    fields.push_back({field.key, field.presence,
                      std::visit([](auto ref) { return ReadOnly(ref); }, field.value)});
  }
  return fields;
}

std::vector<Field> Attributes::PrintedFields() const {
  std::vector<Field> fields = Fields();
  const auto is_optional = [](const Field& field) { return field.presence == Presence::kOptional; };
  if (absl::c_none_of(fields, is_optional)) return fields;

  const Attributes blank(*kind_, kind_->make_blank());
  const std::vector<Field> defaults = blank.Fields();
  std::vector<Field> printed;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!is_optional(fields[i]) || !SameValue(fields[i], defaults[i])) printed.push_back(fields[i]);
  }
  return printed;
}

bool Attributes::operator==(const Attributes& other) const {
  return kind_ == other.kind_ &&
         (value_ == other.value_ || absl::c_equal(Fields(), other.Fields(), SameValue));
}

size_t Attributes::Hash() const {
  size_t hash = 0;
  for (const Field& field : Fields()) {
    hash = hash * 31 + std::visit([](auto ref) { return HashValue(Target(ref)); }, field.value);
  }
  return hash;
}

}  // namespace hloscope
