#include "core/check/places/place_modules.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/instruction_copier.h"
#include "core/base/status_macros.h"
#include "core/check/devices/collective_hlo.h"
#include "core/ir/build/builder.h"
#include "core/ir/library/library_call.h"
#include "core/ir/verifier/verifier.h"

namespace hloscope::places {
namespace {

constexpr int64_t kMostInstructions = 100'000;

// Writes one side of a cut as a module.
class SideWriter {
 public:
  SideWriter(const Pairing& pairing, const Cut& cut, HloModule& module)
      : pairing_(pairing),
        cut_(cut),
        devices_(cut.InvolvesDevices(pairing) ? pairing.graph().devices.count() : 1),
        module_(module),
        b_(module, "place"),
        copier_(module) {}

  absl::Status Write(absl::Span<const ValueId> inputs, absl::Span<const ValueId> values) {
    for (const ValueId id : inputs) {
      HLOSCOPE_RETURN_IF_ERROR(CheckProgress());
      made_[id] = Parameters(id);
    }
    for (const ValueId id : values) {
      HLOSCOPE_RETURN_IF_ERROR(CheckProgress());
      if (cut_.IsInput(id)) continue;
      HLOSCOPE_ASSIGN_OR_RETURN(Instructions by_device, MakeOnEachDevice(id));
      made_[id] = std::move(by_device);
    }
    HLOSCOPE_RETURN_IF_ERROR(CheckProgress());
    const Op result = Result(made_.at(values.back()));
    HLOSCOPE_RETURN_IF_ERROR(b_.status());
    module_.SetRoot(result);
    module_.SetEntry(b_.computation());
    module_.RestoreOrder();
    for (const Diagnostic& problem : Verify(module_)) {
      if (problem.severity == Severity::kError) return Invalid("%s", problem.message);
    }
    return absl::OkStatus();
  }

  const absl::flat_hash_map<ValueId, Instructions>& made() const { return made_; }

 private:
  absl::Status CheckProgress() const {
    if (devices_ == 1 || module_.instruction_count() <= kMostInstructions) return b_.status();
    return absl::ResourceExhaustedError(
        absl::StrCat("written out for ", devices_, " devices, it has over 100,000 instructions"));
  }

  Shape ShapeOf(ValueId id) const { return pairing_.graph()[id].shape.WithDefaultLayouts(); }
  const std::string& NameOf(ValueId id) const { return pairing_.graph()[id].instruction->name(); }

  Op Add(InstructionSpec spec) {
    spec.name = module_.UniqueName(spec.name);
    return module_.AddInstruction(b_.computation(), std::move(spec));
  }
  Op As(const Shape& shape, Op value) {
    if (value->shape().element_type() == shape.element_type()) return value;
    return Add(
        {.name = "convert", .opcode = Opcode::kConvert, .shape = shape, .operands = {value}});
  }

  Op InRange(ValueId id, Op parameter) {
    const auto range = cut_.has_real_counters ? pairing_.RangeOf(id) : std::nullopt;
    if (!range) return parameter;
    const auto number = [&](int64_t value) {
      return b_.IntegerScalar(parameter->shape().element_type(), value);
    };
    const Op trip = b_.Clamp(number(0), parameter, number(range->trips - 1));
    return b_.Binary(Opcode::kAdd, number(range->first),
                     b_.Binary(Opcode::kMultiply, trip, number(range->step)));
  }

  // Devices that are known to hold the same share a parameter.
  Instructions Parameters(ValueId id) {
    if (devices_ == 1) return {InRange(id, b_.Parameter(ShapeOf(id), NameOf(id)))};
    Instructions by_device;
    for (const int64_t alike : pairing_.replication().FirstAlike(id)) {
      by_device.push_back(
          alike < std::ssize(by_device)
              ? by_device[alike]
              : InRange(id, b_.Parameter(ShapeOf(id), absl::StrCat(NameOf(id), "_on_", alike))));
    }
    return by_device;
  }

  Op Result(Instructions by_device) {
    const Shape shape = ShapeOf(cut_.root.before);
    for (Op& each : by_device) each = As(shape, each);
    if (devices_ == 1) return by_device[0];
    for (Op& each : by_device) each = b_.Reshape(each, Joined({{1}, shape.dimensions()}));
    return b_.Concatenate(by_device, 0);
  }

  // What devices compute from the same values is written once.
  absl::StatusOr<Instructions> MakeOnEachDevice(ValueId id) {
    const Value& value = pairing_.graph()[id];
    std::vector<Instructions> parts;
    for (const ValueId part : cut_.PartsOf(pairing_, id)) parts.push_back(made_.at(part));
    const bool is_computed = !cut_.stands_for.contains(id);
    if (is_computed && value.kind == Value::Kind::kCollective) {
      const CollectiveMeaning& collective = pairing_.graph().CollectiveOf(value);
      return WriteCollective(
          b_, collective, parts, value.index, ShapeOf(id),
          collective.reduces() ? copier_.Copy(value.instruction->callee()) : nullptr);
    }
    const int64_t partitions = std::max<int64_t>(pairing_.graph().devices.partitions, 1);
    absl::flat_hash_map<Instructions, Op> known;
    Instructions by_device;
    for (int64_t device = 0; device < devices_; ++device) {
      if (is_computed && value.IsDeviceId()) {
        by_device.push_back(b_.IntegerScalar(
            value.shape.element_type(),
            value.IsOp(Opcode::kReplicaId) ? device / partitions : device % partitions));
        continue;
      }
      Instructions own;
      for (const Instructions& part : parts) own.push_back(part[device]);
      Op& made = known[own];
      if (made == nullptr) made = Make(id, std::move(own));
      by_device.push_back(made);
    }
    return by_device;
  }

  Op Make(ValueId id, Instructions parts) {
    const Value& value = pairing_.graph()[id];
    if (cut_.stands_for.contains(id)) return As(ShapeOf(id), parts[0]);
    switch (value.kind) {
      case Value::Kind::kConvert:
        return As(ShapeOf(id), parts[0]);
      case Value::Kind::kTuple:
        return b_.Tuple(parts);
      case Value::Kind::kPart:
      case Value::Kind::kLoopResult:
        return Leaf(parts[0], value.index);
      case Value::Kind::kChoice:
        return Choice(parts);
      default:
        return CopyOf(id, std::move(parts));
    }
  }

  Op Leaf(Op whole, int64_t number) {
    while (whole->shape().is_tuple() && b_.status().ok()) {
      int64_t element = 0;
      while (number >= whole->shape().element(element).LeafCount()) {
        number -= whole->shape().element(element++).LeafCount();
      }
      whole = b_.GetTupleElement(whole, element);
    }
    return whole;
  }

  // An index that is out of range chooses the last branch.
  Op Choice(InstructionSpan parts) {
    const ElementType type = parts[0]->shape().element_type();
    Op chosen = parts.back();
    for (int64_t branch = std::ssize(parts) - 3; branch >= 0; --branch) {
      const Op is_taken =
          type == ElementType::kPred
              ? parts[0]
              : b_.Compare(ComparisonDirection::kEq, parts[0], b_.IntegerScalar(type, branch));
      chosen = b_.Select(b_.Broadcast(is_taken, chosen->shape().dimensions()), parts[1 + branch],
                         chosen);
    }
    return chosen;
  }

  Op Expanded(const HloModule& plain, const Shape& shape, InstructionSpan operands) {
    Instructions results = CopyBody(b_, *plain.entry(), operands);
    if (!shape.is_tuple()) return results[0];
    if (std::ssize(results) < shape.tuple_size()) {
      const Shape& scratch = shape.elements().back();
      results.push_back(b_.Broadcast(b_.Scalar(scratch.element_type(), 0), scratch.dimensions()));
    }
    return b_.Tuple(results);
  }

  Op CopyOf(ValueId id, Instructions operands) {
    const Op original = pairing_.graph()[id].instruction;
    if (const auto library = IsLibraryCall(*original) ? ReadLibraryCall(*original) : LibraryCall();
        library.ok() && library->plain_hlo != nullptr) {
      return Expanded(*library->plain_hlo, original->shape(), operands);
    }
    if (original->opcode() == Opcode::kGetDimensionSize && operands.empty()) {
      const int64_t d = original->attributes<DimensionAttributes>().dimension;
      return b_.IntegerScalar(original->shape().element_type(),
                              original->operand(0)->shape().dimension(d));
    }
    InstructionSpec spec = original->Spec();
    const bool minds_layouts = LayoutsMatter(*original);
    if (!minds_layouts) spec.shape = ShapeOf(id);
    if (!minds_layouts) spec.annotations = nullptr;
    for (size_t i = 0; minds_layouts && i < operands.size(); ++i) {
      const Shape& shape = original->operand(i)->shape();
      if (EqualInMemory(shape, operands[i]->shape())) continue;
      operands[i] =
          Add({.name = "copy", .opcode = Opcode::kCopy, .shape = shape, .operands = {operands[i]}});
    }
    spec.operands = std::move(operands);
    for (const HloComputation*& callee : spec.callees) callee = copier_.Copy(callee);
    const Op copy = Add(std::move(spec));
    if (EqualInMemory(copy->shape(), ShapeOf(id))) return copy;
    return Add({.name = "copy", .opcode = Opcode::kCopy, .shape = ShapeOf(id), .operands = {copy}});
  }

  const Pairing& pairing_;
  const Cut& cut_;
  int64_t devices_;
  HloModule& module_;
  HloBuilder b_;
  InstructionCopier copier_;
  absl::flat_hash_map<ValueId, Instructions> made_;  // By device.
};

}  // namespace

absl::StatusOr<PlaceModules> PlaceModules::Of(const Pairing& pairing, const Cut& cut) {
  const std::array values = {cut.Values(pairing, Side::kBefore), cut.Values(pairing, Side::kAfter)};
  std::vector<ValueId> inputs;
  for (const std::vector<ValueId>& of_side : values) {
    for (const ValueId id : of_side) {
      if (cut.IsInput(id) && !absl::c_linear_search(inputs, id)) inputs.push_back(id);
    }
  }
  PlaceModules place;
  for (const Side side : kSides) {
    auto module = std::make_shared<HloModule>(side == Side::kBefore ? "before" : "after");
    module->mutable_header().is_scheduled = pairing.graph().on(side).module->header().is_scheduled;
    SideWriter writer(pairing, cut, *module);
    HLOSCOPE_RETURN_IF_ERROR(writer.Write(inputs, values[ToIndex(side)]));
    if (side == Side::kAfter) {
      for (const ValueId id : values[1]) {
        for (const Op each : writer.made().at(id)) place.in_after[id].push_back(each->id());
      }
    }
    place.sides[ToIndex(side)] = std::move(module);
  }
  return place;
}

std::string KeyOf(const Pairing& pairing, const Cut& cut,
                  absl::FunctionRef<int64_t(ValueId)> position_of) {
  std::string key;
  const bool involves_devices = cut.InvolvesDevices(pairing);
  absl::flat_hash_map<ValueId, size_t> numbers;
  for (const Side side : kSides) {
    for (const ValueId id : cut.Values(pairing, side)) {
      const Value& value = pairing.graph()[id];
      const auto [known, is_new] = numbers.try_emplace(id, numbers.size());
      absl::StrAppend(&key, " ", known->second, "@", side == Side::kAfter ? position_of(id) : -1);
      if (!is_new) continue;
      if (cut.inside.contains(id)) {
        absl::StrAppend(&key, "=", value.operation, ".", value.index);
      } else {
        value.shape.AppendTo(key, /*with_layout=*/false);
        if (involves_devices && pairing.IsOfFirstModule(id))
          absl::StrAppend(&key, "#", pairing.replication().PatternOf(id), "#");
      }
      if (const auto range = cut.has_real_counters ? pairing.RangeOf(id) : std::nullopt) {
        absl::StrAppend(&key, range->first, "+", range->step, "*", range->trips);
      }
      for (const ValueId part : cut.PartsOf(pairing, id))
        absl::StrAppend(&key, ",", numbers.at(part));
    }
    key += ';';
  }
  return key;
}

}  // namespace hloscope::places
