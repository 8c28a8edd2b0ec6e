#pragma once

#include <cassert>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/ir/op/field.h"
#include "core/ir/op/op_attributes.h"
#include "core/ir/op/opcode.h"

namespace hloscope {

// What Attributes knows about one of the structs of op_attributes.h.
struct AttributeKind {
  std::shared_ptr<void> (*make_blank)();
  void (*list_fields)(void* attributes, std::vector<MutableField>& fields);
};

template <typename Kind>
const AttributeKind& KindOf();

// The attributes of an instruction, of whichever kind its opcode has. Immutable; copies share.
// To change one field, copy the struct out, change it and make new Attributes from that.
class Attributes {
 public:
  Attributes() : kind_(&KindOf<NoAttributes>()) {}

  template <typename Kind>
    requires(!std::is_same_v<Kind, Attributes> && std::is_class_v<Kind>)
  Attributes(Kind value)  // NOLINT(google-explicit-constructor): a struct stands for its box.
      : kind_(&KindOf<Kind>()), value_(std::make_shared<Kind>(std::move(value))) {}

  // For readers of files, which set every field that the file has: attributes of the opcode's kind
  // with each field at its default, and the fields to write through before the result is shared.
  static Attributes Blank(Opcode opcode, std::vector<MutableField>& fields);
  // Blank attributes, for an opcode that needs none: one with no required field.
  static Attributes DefaultFor(Opcode opcode);

  bool Suits(Opcode opcode) const;

  template <typename Kind>
  const Kind* get_if() const {
    return kind_ == &KindOf<Kind>() ? static_cast<const Kind*>(value_.get()) : nullptr;
  }
  template <typename Kind>
  const Kind& get() const {
    assert(kind_ == &KindOf<Kind>());
    return *static_cast<const Kind*>(value_.get());
  }

  // In printed order. They point into these attributes.
  std::vector<Field> Fields() const;
  // The same, less the optional ones that have their default value.
  std::vector<Field> PrintedFields() const;

  bool operator==(const Attributes& other) const;
  size_t Hash() const;
  // The same for copies, and so a key for what is worked out from them.
  const void* identity() const { return value_.get(); }

 private:
  Attributes(const AttributeKind& kind, std::shared_ptr<void> value)
      : kind_(&kind), value_(std::move(value)) {}

  const AttributeKind* kind_;
  std::shared_ptr<void> value_;
};

}  // namespace hloscope
