#include "core/ir/devices/mesh.h"

#include <algorithm>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

// Words, quoted names and single marks. After the first mistake there are no more of them.
class Tokens {
 public:
  explicit Tokens(absl::string_view text) : rest_(text) {}

  bool failed() const { return failed_; }
  void Fail() {
    failed_ = true;
    rest_ = "";
  }
  // Empty at the end.
  absl::string_view Peek() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    if (rest_.empty()) return rest_;
    if (rest_[0] == '\'' || rest_[0] == '"')
      return rest_.substr(0, std::min(rest_.find(rest_[0], 1), rest_.size()) + 1);
    const auto is_in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; };
    return rest_.substr(
        0, std::max<size_t>(std::ranges::find_if_not(rest_, is_in_word) - rest_.begin(), 1));
  }
  absl::string_view Next() {
    const absl::string_view token = Peek();
    rest_.remove_prefix(token.size());
    return token;
  }
  bool Take(absl::string_view token) { return Peek() == token && !Next().empty(); }
  void Expect(absl::string_view token) {
    if (!Take(token)) Fail();
  }
  void SkipPast(absl::string_view token) {
    while (!Peek().empty() && Peek() != token) Next();
    Expect(token);
  }
  int64_t Integer() {
    int32_t number = 0;
    if (!absl::SimpleAtoi(Next(), &number)) Fail();
    return number;
  }
  absl::string_view Name() {
    const absl::string_view quoted = Next();
    if (quoted.size() < 2 || (quoted[0] != '\'' && quoted[0] != '"')) Fail();
    return failed_ ? "" : quoted.substr(1, quoted.size() - 2);
  }
  void List(absl::string_view open, absl::string_view close, absl::FunctionRef<void()> read_one) {
    Expect(open);
    for (bool first = true; !failed_ && !Take(close); first = false) {
      if (!first) Expect(",");
      read_one();
    }
  }
  Dims Integers(absl::string_view open, absl::string_view close) {
    Dims numbers;
    List(open, close, [&] { numbers.push_back(Integer()); });
    return numbers;
  }

 private:
  absl::string_view rest_;
  bool failed_ = false;
};

struct Mesh {
  std::vector<absl::string_view> names;
  Dims sizes;
  Dims devices;  // Row-major. Empty for a mesh without axes, which stands for any devices.
};

// An axis or a part of one: position p of the mesh lies at p / stride % size along it.
struct Axis {
  std::string name;
  int64_t size = 1;
  int64_t stride = 1;
};
using Axes = std::vector<Axis>;

// From the bracket of its axes on.
Mesh ReadMesh(Tokens& in) {
  Mesh mesh;
  in.List("[", "]", [&] {
    mesh.names.push_back(in.Name());
    in.Expect("=");
    mesh.sizes.push_back(in.Integer());
  });
  DeviceArray ids = {.dimensions = mesh.sizes};
  if (Tokens ahead = in; ahead.Take(",") && ahead.Take("device_ids") && ahead.Take("=")) {
    in = ahead;
    const bool is_bracketed = in.Peek() == "[";
    if (!is_bracketed && ahead.Take("(") && ahead.Peek() == "[") {
      in = ahead;
      ids.iota_dimensions = in.Integers("[", "]");
      if (in.Take("T")) ids.iota_permutation = in.Integers("(", ")");
      in.Expect(")");
    } else {
      const Dims listed = is_bracketed ? in.Integers("[", "]") : in.Integers("(", ")");
      ids.devices.assign(listed.begin(), listed.end());
    }
  } else if (mesh.sizes.empty()) {
    return mesh;
  } else {
    ids.iota_dimensions = mesh.sizes;
  }
  absl::StatusOr<Dims> devices = ListOf(ids);
  if (!devices.ok()) in.Fail();
  return in.failed() ? Mesh() : Mesh{mesh.names, mesh.sizes, *std::move(devices)};
}

Mesh ReadMeshOfXla(Tokens& in) {
  if (in.Take("mesh")) return ReadMesh(in);
  in.Expect("maximal_mesh");
  in.SkipPast("=");
  Mesh mesh = {.devices = {in.Integer()}};
  in.Expect("]");
  return mesh;
}

// 'x', or 'x':(2)4 for the part of size 4 that comes after a part of size 2.
Axis ReadAxis(Tokens& in, const Mesh& mesh) {
  const absl::string_view name = in.Name();
  size_t index = std::ranges::find(mesh.names, name) - mesh.names.begin();
  if (index == mesh.names.size() && (!absl::SimpleAtoi(name, &index) || index >= mesh.names.size()))
    in.Fail();
  if (in.failed()) return {};
  Axis axis = {std::string(mesh.names[index]), mesh.sizes[index],
               Product(DimSpan(mesh.sizes).subspan(index + 1))};
  if (!in.Take(":")) return axis;
  in.Expect("(");
  const int64_t before = in.Integer();
  in.Expect(")");
  const int64_t size = in.Integer();
  if (before < 1 || size < 1 || axis.size % (before * size) != 0) in.Fail();
  if (in.failed()) return {};
  return {absl::StrCat(axis.name, ":(", before, ")", size), size,
          axis.stride * (axis.size / (before * size))};
}

Axes ReadAxes(Tokens& in, const Mesh& mesh) {
  Axes axes;
  in.List("{", "}", [&] {
    if (!in.Take("?")) axes.push_back(ReadAxis(in, mesh));
  });
  if (const absl::string_view priority = in.Peek(); priority.size() > 1 && priority[0] == 'p')
    in.Next();
  return axes;
}

absl::StatusOr<Tiles> Arrange(const Tokens& in, const Mesh& mesh,
                              const std::vector<Axes>& dimensions) {
  if (in.failed()) return Invalid("has a mesh or axes that cannot be read");
  Tiles tiles;
  Dims tile_of(mesh.devices.size(), 0);
  for (const Axes& axes : dimensions) {
    tiles.counts.push_back(1);
    tiles.axes.emplace_back();
    for (const Axis& axis : axes) {
      tiles.counts.back() *= axis.size;
      if (tiles.tile_count() > std::ssize(mesh.devices)) return Invalid("names an axis twice");
      absl::StrAppend(&tiles.axes.back(), tiles.axes.back().empty() ? "" : ", ", axis.name);
      for (int64_t p = 0; p < std::ssize(tile_of); ++p)
        tile_of[p] = tile_of[p] * axis.size + p / axis.stride % axis.size;
    }
  }
  Dims order = IotaDims(std::ssize(tile_of));
  std::ranges::stable_sort(order, {}, [&](int64_t p) { return tile_of[p]; });
  tiles.partitions = SelectDims(mesh.devices, order);
  for (size_t i = 0; i < order.size(); ++i) {
    if (tile_of[order[i]] != i / tiles.copy_count()) return Invalid("names an axis twice");
  }
  return tiles;
}

// What follows the mesh, up to the end or a `>`.
absl::StatusOr<Tiles> ReadDimensions(Tokens& in, const Mesh& mesh) {
  std::vector<Axes> dimensions;
  if (in.Take(",") && in.Peek() == "[") {
    in.List("[", "]", [&] { dimensions.push_back(ReadAxes(in, mesh)); });
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Tiles tiles, Arrange(in, mesh, dimensions));
  while (!in.Peek().empty() && in.Peek() != ">" && in.Peek() != "metadata") {
    const absl::string_view role = in.Next();
    tiles.is_manual |= role == "manual";
    tiles.is_unreduced |= role == "unreduced";
  }
  return tiles;
}

}  // namespace

absl::StatusOr<Tiles> ReadNamedSharding(absl::string_view text) {
  Tokens in(text);
  const Mesh mesh = ReadMeshOfXla(in);
  return ReadDimensions(in, mesh);
}

absl::StatusOr<Tiles> ReadShardySharding(absl::string_view text, size_t index,
                                         absl::string_view meshes) {
  Tokens in(text);
  in.SkipPast("<");
  if (in.Take("[")) {
    for (size_t depth = 0; !in.Peek().empty() && (depth > 0 || in.Peek() != "<" || index-- > 0);) {
      const absl::string_view token = in.Next();
      depth += (token == "<") - (token == ">");
    }
    in.Expect("<");
  }
  if (!in.Take("@")) {
    in.SkipPast("<");
    const Mesh mesh = ReadMesh(in);
    in.Expect(">");
    return ReadDimensions(in, mesh);
  }
  Tokens declarations(meshes);
  declarations.SkipPast(in.Next());
  declarations.SkipPast("<");
  const Mesh mesh = ReadMesh(declarations);
  if (declarations.failed()) in.Fail();
  return ReadDimensions(in, mesh);
}

absl::StatusOr<Tiles> ReadMeshGroups(absl::string_view text) {
  Tokens in(text);
  const Mesh mesh = ReadMeshOfXla(in);
  const Axes axes = ReadAxes(in, mesh);
  return Arrange(in, mesh, {axes});
}

const std::string* FindValue(const std::vector<KeyValue>& attributes, absl::string_view key) {
  const auto found =
      std::ranges::find_if(attributes, [&](const KeyValue& each) { return each.key == key; });
  return found == attributes.end() ? nullptr : &found->value;
}

}  // namespace hloscope
