#include "core/io/proto/kept_fields.h"

#include <algorithm>
#include <memory>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/util/field_mask_util.h>

#include "core/io/proto/hlo_proto.h"
#include "core/io/proto/nested_messages.h"
#include "proto/module.pb.h"

namespace hloscope {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// What is read of an instruction even if its opcode is unknown.
constexpr absl::string_view kFieldsOfEveryOp[] = {"name",
                                                  "opcode",
                                                  "shape",
                                                  "id",
                                                  "operand_ids",
                                                  "control_predecessor_ids",
                                                  "called_computation_ids",
                                                  "metadata",
                                                  "sharding",
                                                  "backend_config",
                                                  "backend_config_payload",
                                                  "frontend_attributes",
                                                  "statistics_viz",
                                                  "original_value"};

// Messages that we do not write when they are empty, and that mean the same empty as absent.
constexpr absl::string_view kOmittedIfEmpty[] = {
    "metadata",           "frontend_attributes", "statistics_viz",
    "precision_config",   "result_accuracy",     "sparsity_config",
    "input_output_alias", "buffer_donor",        "stack_frame_index"};

wire::KeptFields KeptIn(const HloModule& module) {
  wire::KeptFields kept;
  if (const auto& bytes = module.header().kept_proto_fields) kept.ParseFromString(*bytes);
  return kept;
}

void Store(const wire::KeptFields& kept, HloModule& module) {
  if (kept.entries().empty() && kept.skipped().empty()) return;
  module.mutable_header().kept_proto_fields =
      std::make_shared<const std::string>(kept.SerializeAsString());
}

std::pair<std::string, std::string> NamesOf(const FieldOwner& owner) {
  return {owner.computation ? owner.computation->name() : "",
          owner.instruction ? owner.instruction->name() : ""};
}

std::string SignatureOf(const FieldOwner& owner) {
  if (const HloInstruction* op = owner.instruction) {
    return absl::StrCat(op->opcode_spelling(), " ", op->shape().ToString());
  }
  if (owner.computation != nullptr) return "";
  const ModuleHeader& header = owner.module->header();
  return absl::StrCat(header.replica_count, "x", header.num_partitions);
}

FieldNames NamelessFieldsOf(const Message& proto) {
  FieldNames names;
  const auto& unknown = proto.GetReflection()->GetUnknownFields(proto);
  for (int i = 0; i < unknown.field_count(); ++i) {
    names.insert(
        absl::StrCat("field ", unknown.field(i).number(), " of ", proto.GetDescriptor()->name()));
  }
  return names;
}

// Whether it says more than the counts do, from which a writer numbers the devices in order.
bool NamesDevices(const wire::DeviceAssignmentProto& assignment) {
  const int64_t partitions = assignment.computation_devices_size();
  for (int partition = 0; partition < partitions; ++partition) {
    int64_t in_order = partition;
    for (const int64_t id : assignment.computation_devices(partition).replica_device_ids()) {
      if (id != std::exchange(in_order, in_order + partitions)) return true;
    }
  }
  return !NamelessFieldsOf(assignment).empty();
}

bool IsSet(const Message& proto, const FieldDescriptor* field) {
  const auto& access = *proto.GetReflection();
  if (field->is_repeated()) return access.FieldSize(proto, field) > 0;
  if (!access.HasField(proto, field)) return false;
  return field->message_type() != wire::DeviceAssignmentProto::descriptor() ||
         NamesDevices(static_cast<const wire::HloModuleProto&>(proto).device_assignment());
}

// Null if the way there is gone, or leads through a list that has changed its length.
Message* Follow(const wire::KeptFields::Entry& entry, Message* proto) {
  for (const wire::KeptFields::Step& step : entry.path()) {
    const auto& access = *proto->GetReflection();
    const FieldDescriptor* field = proto->GetDescriptor()->FindFieldByNumber(step.number());
    if (field->is_repeated()) {
      // XLA writes maps in any order.
      const bool is_map = field->name() == "sequences" || field->name() == "map";
      if (access.FieldSize(*proto, field) != step.count() || (is_map && step.count() > 1)) {
        return nullptr;
      }
      proto = access.MutableRepeatedMessage(proto, field, step.index());
    } else if (access.HasField(*proto, field) ||
               absl::c_linear_search(kOmittedIfEmpty, field->name())) {
      proto = access.MutableMessage(proto, field);
    } else {
      return nullptr;
    }
  }
  return proto;
}

void Overwrite(const std::string& fields, Message& proto) {
  const std::unique_ptr<Message> kept(proto.New());
  kept->ParseFromString(fields);
  for (const FieldDescriptor* field : SetFieldsOf(*kept)) {
    proto.GetReflection()->ClearField(&proto, field);
  }
  proto.MergeFrom(*kept);
}

}  // namespace

const FieldKeeper::Schema& FieldKeeper::SchemaOf(const Descriptor* type) {
  const auto [schema, is_new] = schemas_.try_emplace(type);
  for (int i = 0; is_new && i < type->field_count(); ++i) {
    const FieldDescriptor* field = type->field(i);
    const Descriptor* nested = field->message_type();
    if (field->options().GetExtension(wire::kept)) {
      schema->second.kept.push_back(field);
    } else if (nested != nullptr && nested != wire::HloComputationProto::descriptor() &&
               nested != wire::HloInstructionProto::descriptor()) {
      schema->second.nested.push_back(field);
    }
  }
  return schema->second;
}

void FieldKeeper::Keep(const Message& proto, const FieldOwner& owner) {
  const auto& access = *proto.GetReflection();
  const Schema& schema = SchemaOf(proto.GetDescriptor());
  Fields kept;
  if (path_.empty() && owner.instruction && owner.instruction->opcode() == Opcode::kUnknown) {
    kept = SetFieldsOf(proto);
    std::erase_if(kept, [](const FieldDescriptor* field) {
      return absl::c_linear_search(kFieldsOfEveryOp, field->name());
    });
  }
  for (const FieldDescriptor* field : schema.kept) {
    if (IsSet(proto, field)) kept.push_back(field);
  }
  if (!kept.empty() || !access.GetUnknownFields(proto).empty()) Add(proto, kept, owner);

  for (const FieldDescriptor* field : schema.nested) {
    const bool is_list = field->is_repeated();
    const int count = is_list ? access.FieldSize(proto, field) : access.HasField(proto, field);
    if (count == 0 || absl::c_linear_search(kept, field)) continue;
    path_.emplace_back().set_number(field->number());
    path_.back().set_count(count);
    for (int i = 0; i < count; ++i) {
      path_.back().set_index(i);
      Keep(is_list ? access.GetRepeatedMessage(proto, field, i) : access.GetMessage(proto, field),
           owner);
    }
    path_.pop_back();
  }
}

void FieldKeeper::Add(const Message& proto, const Fields& fields, const FieldOwner& owner) {
  wire::KeptFields::Entry& entry = *kept_.add_entries();
  std::tie(*entry.mutable_computation(), *entry.mutable_instruction()) = NamesOf(owner);
  entry.set_signature(SignatureOf(owner));
  entry.mutable_path()->Add(path_.begin(), path_.end());
  for (const std::string& name : NamelessFieldsOf(proto)) entry.add_names(name);

  google::protobuf::FieldMask mask;
  for (const FieldDescriptor* field : fields) {
    mask.add_paths(field->name());
    entry.add_names(field->name());
  }
  const std::unique_ptr<Message> part(proto.New());
  google::protobuf::util::FieldMaskUtil::MergeMessageTo(proto, mask, {}, part.get());
  const auto& access = *proto.GetReflection();
  access.MutableUnknownFields(part.get())->MergeFrom(access.GetUnknownFields(proto));
  entry.set_fields(part->SerializeAsString());
}

void FieldKeeper::StoreIn(HloModule& module) const { Store(kept_, module); }

void NoteSkippedFields(const FieldNames& names, HloModule& module) {
  if (names.empty()) return;
  wire::KeptFields kept = KeptIn(module);
  for (const std::string& name : names) kept.add_skipped(name);
  Store(kept, module);
}

void CopyProtoFields(const HloModule& from, HloModule& to) {
  if (const auto& kept = from.header().kept_proto_fields)
    to.mutable_header().kept_proto_fields = kept;
}

std::vector<std::string> ProtoFieldsLostInText(const HloModule& module) {
  return LossOf(FieldRestorer(module).Missing());
}

FieldRestorer::FieldRestorer(const HloModule& module)
    : kept_(KeptIn(module)), is_restored_(kept_.entries_size()) {
  for (int i = 0; i < kept_.entries_size(); ++i) {
    const wire::KeptFields::Entry& entry = kept_.entries(i);
    entries_by_owner_[{entry.computation(), entry.instruction()}].push_back(i);
  }
}

void FieldRestorer::Restore(Message& proto, const FieldOwner& owner) {
  if (entries_by_owner_.empty()) return;
  const auto found = entries_by_owner_.find(NamesOf(owner));
  if (found == entries_by_owner_.end()) return;
  const std::string signature = SignatureOf(owner);
  for (const int index : found->second) {
    const wire::KeptFields::Entry& entry = kept_.entries(index);
    Message* target = entry.signature() == signature ? Follow(entry, &proto) : nullptr;
    if (target == nullptr) continue;
    Overwrite(entry.fields(), *target);
    is_restored_[index] = true;
  }
}

FieldNames FieldRestorer::Missing() const {
  FieldNames names(kept_.skipped().begin(), kept_.skipped().end());
  for (int i = 0; i < kept_.entries_size(); ++i) {
    const auto& of_entry = kept_.entries(i).names();
    if (!is_restored_[i]) names.insert(of_entry.begin(), of_entry.end());
  }
  return names;
}

FieldNames DropNamelessFields(Message& proto) {
  FieldNames names = NamelessFieldsOf(proto);
  if (!names.empty()) proto.GetReflection()->MutableUnknownFields(&proto)->Clear();
  for (const FieldDescriptor* field : SetFieldsOf(proto)) {
    for (Message* nested : MessagesIn(proto, field)) names.merge(DropNamelessFields(*nested));
  }
  return names;
}

std::vector<std::string> LossOf(const FieldNames& names) {
  if (names.empty()) return {};
  return {"these parts of the proto that was read are not written: " + absl::StrJoin(names, ", ")};
}

}  // namespace hloscope
