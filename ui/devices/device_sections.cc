#include "ui/devices/device_sections.h"

#include <functional>

#include "core/base/wording.h"
#include "core/ir/library/library_call.h"
#include "ui/devices/device_pictures.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr size_t kMostArrays = 6;

void WriteGroups(const HloInstruction& instruction, InfoPage& page) {
  page.Heading(QObject::tr("Devices"));
  const absl::StatusOr<DeviceGroups> groups =
      GroupsOf(instruction, NamedDevices(*instruction.parent()->parent()));
  if (!groups.ok()) {
    return page.Sentence(QObject::tr("It %1.").arg(Q(groups.status().message())), Tone::kWarning);
  }
  page.Sentence(Q(DescribeGroups(*groups)).section(Q(": "), 0, 0));  // The picture lists them.
  if (!groups->groups.empty()) page.Picture(std::bind_front(DrawGroups, *groups));
  if (const double bytes = BytesSent(instruction, *groups); bytes > 0) {
    page.Fact(QObject::tr("a device sends"), Q(HumanBytes(bytes)));
  }
}

}  // namespace

void WriteLibraryCall(const HloInstruction& instruction, InfoPage& page) {
  if (!IsLibraryCall(instruction)) return;
  page.Heading(QObject::tr("Library call"));
  const absl::StatusOr<LibraryCall> call = ReadLibraryCall(instruction);
  if (!call.ok()) {
    return page.Sentence(QObject::tr("It %1.").arg(Q(call.status().message())), Tone::kWarning);
  }
  page.Sentence(Q(call->summary));
  for (const auto& [key, value] : call->settings) {
    // The rest are at their defaults, and under Attributes.
    if (value == "0" || value == "false") continue;
    page.Fact(
        Q(key).remove(Q("dot_dimension_numbers.")).remove(Q("_dimensions")).replace(u'_', u' '),
        Q(value));
  }
  if (HasScratch(instruction)) {
    page.Fact(QObject::tr("scratch space"),
              Q(HumanBytes(instruction.shape().elements().back().ByteSize())));
  }
  if (call->plain_hlo != nullptr) {
    page.Sentence(QObject::tr("The pass library-call-expander writes it out as plain HLO."),
                  Tone::kMuted);
  }
}

void WriteDevices(const HloInstruction& instruction, InfoPage& page) {
  const bool wraps = instruction.opcode() == Opcode::kAsyncStart && !instruction.callees().empty();
  const HloInstruction& collective = wraps ? *instruction.callee()->root() : instruction;
  if (Communicates(collective)) WriteGroups(collective, page);
  page.Heading(QObject::tr("Sharding"));
  for (const Placement& each : PlacementsOf(instruction, kMostArrays)) {
    const Shape& array = instruction.shape().Subshape(each.index);
    if (!each.index.empty()) {
      page.Fact(Q(Braced(each.index)), Q(array.ToStringWithoutLayout()));
    }
    page.Sentence(Q(each.description), Tone::kMuted);
    if (each.tiles.tile_count() == 1) continue;
    page.Picture(std::bind_front(DrawTiles, each.tiles));
    page.Fact(QObject::tr("one tile"),
              Q(array.WithDimensions(each.tile_sizes).ToStringWithoutLayout()));
  }
}

}  // namespace hloscope
