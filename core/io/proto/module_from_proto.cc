#include "core/io/proto/module_from_proto.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/io/proto/annotation_proto.h"
#include "core/io/proto/attribute_proto.h"
#include "core/io/proto/kept_fields.h"
#include "core/io/proto/value_proto.h"
#include "core/io/text/attribute_reader.h"
#include "core/ir/name_uniquer.h"
#include "core/ir/post_order.h"

namespace hloscope {
namespace {

using InstructionProto = wire::HloInstructionProto;
using ComputationProto = wire::HloComputationProto;

// Ids have been written in three ways, which agree in these bits within a computation.
uint32_t LocalId(int64_t id) { return static_cast<uint32_t>(id); }

absl::Status Within(absl::string_view name, const absl::Status& status) {
  return status.ok() ? status
                     : Invalid("in %%%s: %s", Sanitize(std::string(name)), status.message());
}

// The message spells out the type of every comparison, and text only an unusual one.
Attributes WithoutDefaultType(CompareAttributes compare, ElementType operand) {
  const ComparisonType usual = IsSignedInteger(operand)                 ? ComparisonType::kSigned
                               : IsFloat(operand) || IsComplex(operand) ? ComparisonType::kFloat
                                                                        : ComparisonType::kUnsigned;
  if (compare.type == usual) compare.type = ComparisonType::kDefault;
  return compare;
}

std::shared_ptr<const StackFrameIndex> ReadStackFrames(const wire::StackFrameIndexProto& proto) {
  if (proto.stack_frames().empty()) return nullptr;
  StackFrameIndex index{{proto.file_names().begin(), proto.file_names().end()},
                        {proto.function_names().begin(), proto.function_names().end()}};
  for (const auto& at : proto.file_locations()) {
    index.locations.push_back({at.file_name_id(), at.function_name_id(), at.line(), at.end_line(),
                               at.column(), at.end_column()});
  }
  for (const auto& frame : proto.stack_frames()) {
    index.frames.push_back({frame.file_location_id(), frame.parent_frame_id()});
  }
  return std::make_shared<const StackFrameIndex>(std::move(index));
}

absl::Status ReadHeader(const wire::HloModuleProto& proto, ModuleHeader& header) {
  header.is_scheduled = proto.has_schedule();
  header.replica_count = std::max(proto.device_assignment().replica_count(), 1);
  header.num_partitions = std::max(proto.device_assignment().computation_count(), 1);
  for (const auto& alias : proto.input_output_alias().entries()) {
    header.input_output_aliases.push_back(
        {ToDims(alias.output_shape_index()), alias.parameter_number(),
         ToDims(alias.parameter_shape_index()),
         alias.kind() == wire::HloInputOutputAliasProto::MUST_ALIAS});
  }
  for (const auto& donor : proto.buffer_donor().entries()) {
    header.buffer_donors.push_back(
        {donor.parameter_number(), ToDims(donor.parameter_shape_index())});
  }
  header.frontend_attributes = FromProto(proto.frontend_attributes());
  header.stack_frames = ReadStackFrames(proto.stack_frame_index());
  if (!proto.host_program_shape().has_result()) return absl::OkStatus();
  ProgramShape signature;
  for (const wire::ShapeProto& parameter : proto.host_program_shape().parameters()) {
    HLOSCOPE_ASSIGN_OR_RETURN(signature.parameters.emplace_back(), FromProto(parameter));
  }
  HLOSCOPE_ASSIGN_OR_RETURN(signature.result, FromProto(proto.host_program_shape().result()));
  header.entry_layout = ComputationLayout::Of(signature);
  return absl::OkStatus();
}

// A topk without is_stable is unstable. But XLA 0.10.2 has only stable ones and never sets the
// field, so a proto that may be from that version is read as it meant it. XLA's own protos are
// known by the statistics_viz on every instruction, and later ones by using what has come since.
bool MayPredateUnstableTopK(const wire::HloModuleProto& module) {
  const auto may_be_old = [](const InstructionProto& op) {
    return op.has_statistics_viz() && !op.has_backend_config_payload() &&
           !(op.is_stable() && op.opcode() == Spelling(Opcode::kTopK));
  };
  return std::ranges::all_of(module.computations(), [&](const ComputationProto& computation) {
    return std::ranges::all_of(computation.instructions(), may_be_old);
  });
}

class ProtoReader {
 public:
  explicit ProtoReader(const wire::HloModuleProto& proto) : proto_(proto) {}

  absl::StatusOr<ProtoContents> Read() && {
    absl::flat_hash_map<int64_t, const ComputationProto*> by_id;
    std::vector<const ComputationProto*> listed;
    for (const ComputationProto& computation : proto_.computations()) {
      if (!by_id.emplace(computation.id(), &computation).second) {
        return Invalid("two computations have the id %d", computation.id());
      }
      listed.push_back(&computation);
    }
    for (const auto& entry : proto_.schedule().sequences())
      sequences_[entry.key()] = &entry.value();
    const auto callees_of = [&](const ComputationProto* computation) {
      std::vector<const ComputationProto*> callees;
      for (const InstructionProto& instruction : computation->instructions()) {
        for (const int64_t id : instruction.called_computation_ids()) {
          if (by_id.contains(id)) callees.push_back(by_id[id]);
        }
      }
      return callees;
    };
    for (const ComputationProto* computation : StablePostOrder(listed, callees_of)) {
      HLOSCOPE_RETURN_IF_ERROR(ReadComputation(*computation));
    }

    const auto entry = computations_.find(proto_.entry_computation_id());
    if (entry == computations_.end()) {
      return Invalid("no computation has the entry's id, %d", proto_.entry_computation_id());
    }
    module_->SetEntry(entry->second.computation);
    HLOSCOPE_RETURN_IF_ERROR(ReadHeader(proto_, module_->mutable_header()));
    keeper_.Keep(proto_, {module_.get()});
    keeper_.StoreIn(*module_);
    return ProtoContents{.module = std::move(module_), .warnings = std::move(warnings_)};
  }

 private:
  struct Callable {
    const HloComputation* computation = nullptr;
    int call_depth = 0;
  };

  // By the schedule if there is one, but always operands first.
  absl::StatusOr<std::vector<const InstructionProto*>> Order(const ComputationProto& computation) {
    absl::flat_hash_map<uint32_t, const InstructionProto*> by_id;
    for (const InstructionProto& instruction : computation.instructions()) {
      if (!by_id.emplace(LocalId(instruction.id()), &instruction).second) {
        return Invalid("two instructions have the id %d", instruction.id());
      }
    }
    const auto add_all = [&](const auto& ids, std::vector<const InstructionProto*>& list) {
      for (const int64_t id : ids) {
        if (const auto found = by_id.find(LocalId(id)); found != by_id.end())
          list.push_back(found->second);
      }
    };
    std::vector<const InstructionProto*> wanted;
    if (sequences_.contains(computation.id())) {
      add_all(sequences_[computation.id()]->instruction_ids(), wanted);
    }
    const std::vector<const InstructionProto*> scheduled = wanted;
    for (const InstructionProto& instruction : computation.instructions())
      wanted.push_back(&instruction);
    const auto order = StablePostOrder(wanted, [&](const InstructionProto* instruction) {
      std::vector<const InstructionProto*> needed;
      add_all(instruction->operand_ids(), needed);
      add_all(instruction->control_predecessor_ids(), needed);
      return needed;
    });
    if (!scheduled.empty() && scheduled != order) {
      warnings_.push_back(
          absl::StrCat("the schedule of %", Sanitize(computation.name()),
                       " is incomplete or out of dependency order, and was mended"));
    }
    return order;
  }

  absl::Status ReadComputation(const ComputationProto& proto) {
    const auto order = Order(proto);
    HLOSCOPE_RETURN_IF_ERROR(Within(proto.name(), order.status()));
    Callable current{module_->AddComputation(computation_names_.TakeFresh(Sanitize(proto.name())))};
    if (!proto.execution_thread().empty()) {
      module_->SetExecutionThread(current.computation, proto.execution_thread());
    }
    instructions_ = {};
    NameUniquer names;
    for (const InstructionProto* instruction : *order) {
      const std::string name = names.TakeFresh(Sanitize(instruction->name()));
      HLOSCOPE_RETURN_IF_ERROR(Within(name, ReadInstruction(*instruction, name, current)));
    }
    const auto root = instructions_.find(LocalId(proto.root_id()));
    if (root == instructions_.end()) {
      return Within(proto.name(), Invalid("no instruction has the root's id, %d", proto.root_id()));
    }
    module_->SetRoot(root->second);
    keeper_.Keep(proto, {module_.get(), current.computation});
    computations_[proto.id()] = current;
    return absl::OkStatus();
  }

  absl::StatusOr<Instructions> Resolve(const google::protobuf::RepeatedField<int64_t>& ids) const {
    Instructions found;
    for (const int64_t id : ids) {
      const auto each = instructions_.find(LocalId(id));
      if (each == instructions_.end()) {
        return Invalid("it depends on the id %d, which is missing or in a cycle", id);
      }
      found.push_back(each->second);
    }
    return found;
  }

  absl::Status ReadCallees(const InstructionProto& proto, Callable& caller, InstructionSpec& spec) {
    // An async-done may repeat its start's.
    if (Info(spec.opcode).callees == Callees::kNone) return absl::OkStatus();
    for (const int64_t id : proto.called_computation_ids()) {
      const auto callee = computations_.find(id);
      if (callee == computations_.end()) {
        return Invalid("it calls the computation with id %d, which is missing or in a cycle", id);
      }
      spec.callees.push_back(callee->second.computation);
      caller.call_depth = std::max(caller.call_depth, callee->second.call_depth + 1);
    }
    if (caller.call_depth > kMaxNesting) {
      return Invalid("calls are nested deeper than the limit of %d", kMaxNesting);
    }
    const std::optional<int64_t> expected = CalleeCount(spec.opcode);
    if (expected && spec.callees.size() != *expected) {
      return Invalid("it calls %d computations, not %d", spec.callees.size(), *expected);
    }
    if (spec.opcode == Opcode::kWhile) std::swap(spec.callees[0], spec.callees[1]);  // Body first.
    return absl::OkStatus();
  }

  absl::Status ReadOwnAttributes(const InstructionProto& proto, const WrittenOpcode& written,
                                 InstructionSpec& spec) {
    if (spec.opcode == Opcode::kUnknown) {
      spec.attributes = UnknownOpAttributes{Sanitize(proto.opcode())};
      return absl::OkStatus();
    }
    HLOSCOPE_ASSIGN_OR_RETURN(spec.attributes, ReadAttributes(spec.opcode, proto));
    if (written.direction) spec.attributes = CompareAttributes{*written.direction};
    if (spec.opcode == Opcode::kCompare && !spec.operands.empty()) {
      spec.attributes = WithoutDefaultType(spec.attributes.get<CompareAttributes>(),
                                           spec.operands[0]->shape().element_type());
    }
    if (spec.opcode == Opcode::kTopK && topk_is_always_stable_) {
      spec.attributes = TopKAttributes{.k = proto.k(), .largest = proto.largest()};
    }
    const auto* constant = spec.attributes.get_if<ConstantAttributes>();
    if (constant && constant->literal && !Compatible(constant->literal->shape(), spec.shape)) {
      return Invalid("it is %s, but its literal is %s", spec.shape.ToString(),
                     constant->literal->shape().ToString());
    }
    return absl::OkStatus();
  }

  absl::Status ReadInstruction(const InstructionProto& proto, std::string name, Callable& parent) {
    const WrittenOpcode written = WrittenOpcode::Of(proto.opcode());
    InstructionSpec spec{.name = std::move(name),
                         .opcode = written.wrapped ? Opcode::kUnknown : written.opcode};
    HLOSCOPE_ASSIGN_OR_RETURN(const Shape shape, FromProto(proto.shape()));
    spec.shape = *shapes_.insert(shape).first;
    HLOSCOPE_ASSIGN_OR_RETURN(spec.operands, Resolve(proto.operand_ids()));
    HLOSCOPE_RETURN_IF_ERROR(ReadCallees(proto, parent, spec));
    HLOSCOPE_RETURN_IF_ERROR(ReadOwnAttributes(proto, written, spec));
    HLOSCOPE_ASSIGN_OR_RETURN(Annotations annotations, ReadAnnotations(proto, shape, proto_));
    payload_bytes_ += annotations.backend_config.size() + annotations.metadata.payload.size();
    if (payload_bytes_ > kMaxInputBytes) {
      return Invalid(
          "with its shared payloads written out, the module is over the input limit of %s",
          HumanBytes(kMaxInputBytes));
    }
    if (spec.opcode == Opcode::kUnknown && !spec.callees.empty()) {
      annotations.unknown.push_back({"called_computations", "{" + JoinRefs(spec.callees) + "}"});
    }
    if (annotations != Annotations()) {
      spec.annotations = std::make_shared<const Annotations>(std::move(annotations));
    }
    HLOSCOPE_ASSIGN_OR_RETURN(const Instructions predecessors,
                              Resolve(proto.control_predecessor_ids()));
    const HloInstruction* added = module_->AddInstruction(parent.computation, std::move(spec));
    for (const HloInstruction* each : predecessors)
      module_->Mutable(added).AddControlPredecessor(each);
    keeper_.Keep(proto, {module_.get(), parent.computation, added});
    instructions_[LocalId(proto.id())] = added;
    return absl::OkStatus();
  }

  const wire::HloModuleProto& proto_;
  std::unique_ptr<HloModule> module_ = std::make_unique<HloModule>(Sanitize(proto_.name()));
  std::vector<std::string> warnings_;
  absl::flat_hash_map<int64_t, const wire::HloScheduleProto::Sequence*> sequences_;
  absl::flat_hash_map<int64_t, Callable> computations_;  // Those that are read to their end.
  NameUniquer computation_names_;
  FieldKeeper keeper_;
  const bool topk_is_always_stable_ = MayPredateUnstableTopK(proto_);
  size_t payload_bytes_ = 0;
  absl::flat_hash_map<uint32_t, const HloInstruction*> instructions_;  // Of the current one.
  absl::flat_hash_set<Shape> shapes_;                                  // So that equal ones share.
};

}  // namespace

absl::StatusOr<ProtoContents> ReadModuleProto(const wire::HloModuleProto& proto) {
  return ProtoReader(proto).Read();
}

}  // namespace hloscope
