#include "core/io/text/header_reader.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/io/text/annotation_reader.h"
#include "core/io/text/value_reader.h"

namespace hloscope {
namespace {

// {0}: (1, {}, may-alias)
InputOutputAlias ReadAlias(Scanner& in) {
  InputOutputAlias alias{.output_index = in.Integers()};
  in.Expect(':');
  in.Expect('(');
  alias.parameter = in.Integer();
  in.Expect(',');
  alias.parameter_index = in.Integers();
  if (in.Take(',')) {
    alias.must_alias = in.TakeWord("must-alias");
    if (!alias.must_alias && !in.TakeWord("may-alias")) in.Expected("may-alias or must-alias");
  }
  in.Expect(')');
  return alias;
}

// (1, {2})
BufferDonor ReadDonor(Scanner& in) {
  in.Expect('(');
  BufferDonor donor{.parameter = in.Integer()};
  in.Expect(',');
  donor.parameter_index = in.Integers();
  in.Expect(')');
  return donor;
}

ComputationLayout ReadEntryLayout(Scanner& in, ShapeReader& shapes) {
  ComputationLayout layout;
  in.Expect('{');
  in.List('(', ')', [&] { layout.parameters.emplace_back(shapes.Read()); });
  in.Expect("->");
  layout.result = ShapeLayout(shapes.Read());
  in.Expect('}');
  return layout;
}

void ReadAttribute(Scanner& in, absl::string_view key, ModuleHeader& header) {
  if (key == "is_scheduled") {
    header.is_scheduled = in.Bool();
  } else if (key == "input_output_alias") {
    in.List('{', '}', [&] { header.input_output_aliases.push_back(ReadAlias(in)); });
  } else if (key == "buffer_donor") {
    in.List('{', '}', [&] { header.buffer_donors.push_back(ReadDonor(in)); });
  } else if (key == "alias_passthrough_params") {
    header.alias_passthrough_params = in.Bool();
  } else if (key == "allow_spmd_sharding_propagation_to_parameters") {
    header.spmd_propagation_to_parameters = ReadBools(in);
  } else if (key == "allow_spmd_sharding_propagation_to_output") {
    header.spmd_propagation_to_output = ReadBools(in);
  } else if (key == "replica_count") {
    header.replica_count = in.Integer();
  } else if (key == "num_partitions") {
    header.num_partitions = in.Integer();
  } else if (key == "frontend_attributes") {
    header.frontend_attributes = ReadFrontendAttributes(in);
  } else {
    header.other_attributes.push_back({std::string(key), AsWritten(in.UnknownValue())});
  }
}

// {line=9 column=0}
void ReadRow(Scanner& in, absl::Span<const std::pair<absl::string_view, int32_t*>> columns) {
  in.Expect('{');
  while (!in.Take('}')) {
    const absl::string_view key = in.Key();
    const auto column = std::ranges::find(columns, key, [](auto& each) { return each.first; });
    if (column == columns.end())
      in.Fail(key, absl::StrCat("the table has no column ", Quoted(key)));
    *column->second = in.Integer32();
    in.Take(',');
  }
}

// Ids are positions, so the number before each row is ignored, as it is by XLA.
template <typename ReadOne>
void ReadTable(Scanner& in, absl::string_view title, const ReadOne& read_row) {
  if (!in.TakeWord(title)) in.Expected(absl::StrCat("the table ", title));
  while (IsDigit(in.Peek())) {
    in.Integer();
    read_row();
  }
}

StackFrameIndex ReadStackFrames(Scanner& in) {
  StackFrameIndex index;
  ReadTable(in, "FileNames", [&] { index.file_names.push_back(in.String()); });
  ReadTable(in, "FunctionNames", [&] { index.function_names.push_back(in.String()); });
  ReadTable(in, "FileLocations", [&] {
    StackFrameIndex::Location& location = index.locations.emplace_back();
    ReadRow(in, {{"file_name_id", &location.file_name_id},
                 {"function_name_id", &location.function_name_id},
                 {"line", &location.line},
                 {"end_line", &location.end_line},
                 {"column", &location.column},
                 {"end_column", &location.end_column}});
  });
  ReadTable(in, "StackFrames", [&] {
    StackFrameIndex::Frame& frame = index.frames.emplace_back();
    ReadRow(in, {{"file_location_id", &frame.location_id},
                 {"parent_frame_id", &frame.parent_frame_id}});
    frame.parent_frame_id = std::max(frame.parent_frame_id, 1) - 1;  // Text has it one too high.
  });
  return index;
}

}  // namespace

std::optional<ComputationLayout> ReadHeader(Scanner& in, ShapeReader& shapes,
                                            ModuleHeader& header) {
  header.name = std::string(in.Name("the name of the module"));
  in.TakeTouching(':');
  std::optional<ComputationLayout> entry_layout;
  absl::flat_hash_set<absl::string_view> keys;
  while (in.Take(',')) {
    const absl::string_view key = in.Key();
    if (!keys.insert(key).second) in.Fail(key, absl::StrCat(key, " is given twice"));
    if (key == "entry_computation_layout") {
      entry_layout = ReadEntryLayout(in, shapes);
    } else {
      ReadAttribute(in, key, header);
    }
  }
  if (in.PeekWord() == "FileNames") {
    header.stack_frames = std::make_shared<const StackFrameIndex>(ReadStackFrames(in));
  }
  return entry_layout;
}

}  // namespace hloscope
