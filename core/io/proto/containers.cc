// Finds the module in whichever message holds it. No message has a magic number, and a lenient
// decoder would accept the wrong one, so they are told apart by their structure.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/arena.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/proto/kept_fields.h"
#include "core/io/proto/module_from_proto.h"
#include "core/io/proto/value_proto.h"
#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

using google::protobuf::io::CodedInputStream;

// Room for the deepest tuple that is allowed, inside the deepest message that holds one.
constexpr int kMaxMessageDepth = kMaxNesting + 16;

enum class Container : uint8_t {
  kModule,
  kHolder,  // Has the module as field 1: HloProto, HloUnoptimizedSnapshot,
            // HloModuleProtoWithConfig.
  kSnapshot,
};

struct Form {
  Container container;
  bool is_text = false;
  absl::string_view message;
  absl::string_view raw_arguments;  // What follows the message.
};

CodedInputStream StreamOf(absl::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// As much of the length-prefixed value at the stream's position as `bytes` has.
absl::string_view TakePrefixed(CodedInputStream& in, absl::string_view bytes) {
  uint32_t size = 0;
  if (!in.ReadVarint32(&size)) return {};
  const absl::string_view value = bytes.substr(in.CurrentPosition(), size);
  in.Skip(static_cast<int>(value.size()));
  return value;
}

// The first length-prefixed field of a message with this number. Empty if there is none.
absl::string_view FirstField(absl::string_view message, uint32_t number) {
  constexpr uint32_t kVarint = 0;
  constexpr uint32_t kLengthPrefixed = 2;
  CodedInputStream in = StreamOf(message);
  while (const uint32_t tag = in.ReadTag()) {
    if (uint64_t ignored = 0; (tag & 7) == kVarint && in.ReadVarint64(&ignored)) continue;
    if ((tag & 7) != kLengthPrefixed) break;
    const absl::string_view value = TakePrefixed(in, message);
    if (tag >> 3 == number) return value;
  }
  return {};
}

// Whether its first computation's first instruction has something like an opcode.
bool IsModule(absl::string_view message) {
  const absl::string_view opcode = FirstField(FirstField(FirstField(message, 3), 2), 2);
  return !opcode.empty() && absl::ascii_islower(opcode[0]) &&
         std::ranges::all_of(opcode, [](char c) {
           return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
         });
}

// The next word or sign of a text proto.
absl::string_view TakeToken(absl::string_view& text) {
  while (text = absl::StripLeadingAsciiWhitespace(text), absl::StartsWith(text, "#")) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  const size_t word = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  const absl::string_view token = text.substr(0, std::max<size_t>(word, 1));
  text.remove_prefix(token.size());
  return token;
}

// HLO text can have a computation named `hlo` or `name`, so it takes several tokens to tell.
std::optional<Container> RecogniseText(absl::string_view text) {
  const auto take_opening = [&] {
    const absl::string_view token = TakeToken(text);
    return token == ":" ? TakeToken(text) : token;
  };
  Container container = Container::kModule;
  absl::string_view word = TakeToken(text);
  for (const auto& [name, outer] :
       {std::pair("hlo", Container::kSnapshot), std::pair("hlo_module", Container::kHolder)}) {
    if (word != name) continue;
    if (take_opening() != "{") return std::nullopt;
    container = std::max(container, outer);
    word = TakeToken(text);
  }
  const bool is_named =
      (word == "name" || word == "entry_computation_name") && take_opening() == "\"";
  const bool is_nameless = word == "computations" && take_opening() == "{" &&
                           TakeToken(text) == "name" && TakeToken(text) == ":";
  return is_named || is_nameless ? std::optional(container) : std::nullopt;
}

std::optional<Form> Recognise(absl::string_view contents) {
  if (IsModule(contents)) return Form{Container::kModule, false, contents};
  if (IsModule(FirstField(contents, 1))) return Form{Container::kHolder, false, contents};
  if (IsModule(FirstField(FirstField(contents, 1), 1))) {
    return Form{Container::kSnapshot, false, contents};
  }
  // XLA's GPU backend writes a length, an HloUnoptimizedSnapshot, and then raw arguments.
  CodedInputStream in = StreamOf(contents);
  if (const absl::string_view first = TakePrefixed(in, contents); IsModule(FirstField(first, 1))) {
    return Form{Container::kHolder, false, first, contents.substr(in.CurrentPosition())};
  }
  const absl::string_view text = WithoutByteOrderMark(contents);
  if (const auto container = RecogniseText(text)) return Form{*container, true, text};
  return std::nullopt;
}

class TextProblems final : public google::protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) override {
    status.Update(
        Invalid("line %d, column %d of the text proto: %s", line + 1, column + 1, message));
  }
  // Such as: Message type "M" has no field named "f".
  void AddWarning(int /*line*/, int /*column*/, const std::string& message) override {
    const std::vector<std::string> parts = absl::StrSplit(message, '"');
    if (parts.size() >= 3) skipped.insert(parts[parts.size() - 2]);
  }

  absl::Status status;
  FieldNames skipped;
};

// In text format, a field that our schema lacks has no number to be kept by, and is `skipped`.
absl::Status Decode(const Form& form, google::protobuf::Message& message, FieldNames& skipped) {
  if (form.is_text) {
    TextProblems errors;
    google::protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(kMaxMessageDepth);
    google::protobuf::io::ArrayInputStream in(form.message.data(),
                                              static_cast<int>(form.message.size()));
    if (!parser.Parse(&in, &message)) errors.status.Update(Invalid("the text proto is malformed"));
    skipped = std::move(errors.skipped);
    return errors.status;
  }
  CodedInputStream in = StreamOf(form.message);
  in.SetRecursionLimit(kMaxMessageDepth);
  if (message.ParseFromCodedStream(&in) && in.ConsumedEntireMessage()) return absl::OkStatus();
  return Invalid("this HLO proto is truncated or damaged, or nested deeper than the limit of %d",
                 kMaxNesting);
}

// Arguments that cannot be used are no reason to refuse the module.
absl::StatusOr<ProtoContents> ReadWithArguments(
    const wire::HloModuleProto& module, int count,
    absl::FunctionRef<absl::StatusOr<Literal>(int)> read_argument) {
  HLOSCOPE_ASSIGN_OR_RETURN(ProtoContents contents, ReadModuleProto(module));
  for (int i = 0; i < count; ++i) {
    absl::StatusOr<Literal> literal = read_argument(i);
    if (!literal.ok()) {
      contents.arguments.clear();
      contents.warnings.push_back(absl::StrFormat("the snapshot's arguments cannot be read: %s",
                                                  literal.status().message()));
      break;
    }
    contents.arguments.push_back(*std::move(literal));
  }
  return contents;
}

absl::StatusOr<ProtoContents> ReadSnapshot(const wire::HloSnapshot& snapshot) {
  HLOSCOPE_ASSIGN_OR_RETURN(
      ProtoContents contents,
      ReadWithArguments(snapshot.hlo().hlo_module(), snapshot.arguments_size(),
                        [&](int i) { return FromProto(snapshot.arguments(i)); }));
  if (!snapshot.has_result()) return contents;
  absl::StatusOr<Literal> result = FromProto(snapshot.result());
  if (!result.ok()) {
    contents.warnings.push_back(
        absl::StrFormat("the snapshot's result cannot be read: %s", result.status().message()));
  } else if (!result->Arrays().empty()) {  // With donated arguments, XLA records an empty tuple.
    contents.result = *std::move(result);
  }
  return contents;
}

absl::StatusOr<ProtoContents> ReadSnapshot(const wire::HloUnoptimizedSnapshot& snapshot,
                                           absl::string_view raw_arguments) {
  if (snapshot.partitions().empty()) return ReadModuleProto(snapshot.hlo_module());
  const wire::HloUnoptimizedSnapshot::Inputs& first = snapshot.partitions(0);
  if (!raw_arguments.empty()) {
    return ReadWithArguments(snapshot.hlo_module(), first.arguments_descriptors_size(),
                             [&](int) { return TakeRawLiteral(raw_arguments); });
  }
  return ReadWithArguments(snapshot.hlo_module(), first.arguments_size(),
                           [&](int i) { return FromProto(first.arguments(i)); });
}

absl::StatusOr<ProtoContents> ReadForm(const Form& form, FieldNames& skipped) {
  constexpr char kBesideTheModule[] = "what stands beside the module";
  google::protobuf::Arena arena;
  const auto make = [&]<typename Message>(const Message& prototype) -> Message& {
    return *prototype.New(&arena);
  };
  if (form.container == Container::kModule) {
    auto& module = make(wire::HloModuleProto::default_instance());
    HLOSCOPE_RETURN_IF_ERROR(Decode(form, module, skipped));
    return ReadModuleProto(module);
  }
  if (form.container == Container::kSnapshot) {
    auto& snapshot = make(wire::HloSnapshot::default_instance());
    HLOSCOPE_RETURN_IF_ERROR(Decode(form, snapshot, skipped));
    skipped.insert(kBesideTheModule);
    return ReadSnapshot(snapshot);
  }
  // Field 2 of a holder is a snapshot's partitions, or a config, which seldom decodes as those.
  auto& snapshot = make(wire::HloUnoptimizedSnapshot::default_instance());
  if (!Decode(form, snapshot, skipped).ok()) {
    auto& holder = make(wire::HloProto::default_instance());
    HLOSCOPE_RETURN_IF_ERROR(Decode(form, holder, skipped));
    skipped.insert(kBesideTheModule);
    return ReadModuleProto(holder.hlo_module());
  }
  if (!snapshot.partitions().empty() ||
      !snapshot.GetReflection()->GetUnknownFields(snapshot).empty()) {
    skipped.insert(kBesideTheModule);
  }
  return ReadSnapshot(snapshot, form.raw_arguments);
}

}  // namespace

bool IsHloProto(absl::string_view contents) { return Recognise(contents).has_value(); }

absl::string_view BinaryHloProtoIn(absl::string_view contents) {
  const std::optional<Form> form = Recognise(contents);
  if (!form || form->is_text || form->container == Container::kModule) return {};
  return form->container == Container::kSnapshot ? FirstField(form->message, 1) : form->message;
}

absl::StatusOr<ProtoContents> ReadHloProto(absl::string_view contents) {
  const std::optional<Form> form = Recognise(contents);
  if (!form) return Invalid("this is not an HLO proto");
  FieldNames skipped;
  HLOSCOPE_ASSIGN_OR_RETURN(ProtoContents read, ReadForm(*form, skipped));
  NoteSkippedFields(skipped, *read.module);
  return read;
}

}  // namespace hloscope
