#include "ui/panels/slot_table.h"

#include <absl/strings/str_join.h>

#include "core/analysis/loops/slot_names.h"
#include "core/base/wording.h"
#include "ui/panels/shapes/dimension_overlay.h"
#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace hloscope {
namespace {

enum Column { kIndex, kShape, kBytes, kRole, kSlotName, kFirstValue, kWriter, kReaders };

Cell SlotCell(const std::pair<StagePtr, std::vector<LoopSlot>>& data, int row, int column) {
  const LoopSlot& slot = data.second[row];
  const auto name = [&](InstructionId id) { return data.first->module->Find(id)->Ref(); };
  switch (column) {
    case kIndex:
      return {Q(absl::StrJoin(slot.index, ",")), row};
    case kShape:
      return {QString(2 * std::max<qsizetype>(std::ssize(slot.index) - 1, 0), u' ') +
              Q(slot.shape.ToString())};
    case kBytes:
      return {Q(HumanBytes(slot.bytes)), slot.bytes};
    case kRole:
      return {Q(Spelling(slot.role))};
    case kSlotName:
      return {Q(ShortName(slot.name) == slot.name ? slot.name
                                                  : ShortName(slot.name) + " · " + slot.name)};
    case kFirstValue:
      return {Q(name(slot.first_value))};
    case kWriter:
      return {slot.writer ? Q(name(*slot.writer)) : QString()};
    default:
      return {Q(absl::StrJoin(slot.readers, ", ",
                              [&](std::string* out, InstructionId id) { *out += name(id); }))};
  }
}

}  // namespace

QWidget* NewSlotTable(Workspace& workspace) {
  auto* table = new RecordTable(
      QObject::tr("Slots of the loop"), "slot-table",
      QObject::tr("Slot,Shape,Bytes,Role,Name,First value,Writer,Readers").split(u','),
      {56, 200, 84, 128, 160, 140, 140});
  auto* title = new ElidedLabel("", UiFont(12));
  QLineEdit* filter = NewField(QObject::tr("Filter slots"), "slot-filter");
  filter->setMaximumWidth(220);

  PointAtSlotShapes(workspace, table, kShape, std::bind_front(&RecordTable::TextRect, table));

  const LoopChoice& choice = workspace.loops;
  QObject::connect(filter, &QLineEdit::textChanged, table, &RecordTable::SetFilter);
  QObject::connect(table, &RecordTable::chosen,
                   [&workspace](int row) { workspace.ChooseSlot(row); });
  workspace.notifier.Listen(table, Change::kSlot, [table, title, filter, &choice](Changes changes) {
    const std::vector<LoopSlot>& all = choice.loop_slots();
    if (changes & Change::kLoop)
      table->SetRecords(all.size(), std::pair(choice.stage(), all), SlotCell);
    filter->setVisible(!all.empty());
    table->SetCurrent(choice.slot_index().value_or(-1));
    if (const HloInstruction* loop = choice.loop()) {
      if (const std::string why = WhyNoSlots(*loop); !why.empty()) {
        return title->SetText(Q(why).simplified(), Tone::kBad);
      }
      title->SetText(Q("while " + loop->Ref() + " · " + Count(std::ssize(all), "slot") + " · " +
                       HumanBytes(loop->shape().ByteSize())),
                     Tone::kMuted);
    }
  });
  return NewTablePage(title, filter, table);
}

}  // namespace hloscope
