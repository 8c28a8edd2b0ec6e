#include "ui/panels/inspector.h"

#include <QScrollBar>

#include "ui/map/map_pages.h"
#include "ui/panels/entry_layout_editor.h"
#include "ui/panels/inspector_pages.h"
#include "ui/panels/shapes/dimension_card.h"
#include "ui/panels/shapes/dimension_overlay.h"
#include "ui/panels/step_card.h"

namespace hloscope {

Inspector::Inspector(Workspace& workspace, const LessonCard::Actions& lesson_actions)
    : workspace_(workspace) {
  PointAtSelectedShape(workspace, facts_);
  setMinimumWidth(220);
  QVBoxLayout* column = NewColumn(this);
  column->addWidget(new StepCard(workspace));
  column->addWidget(new DimensionCard(workspace));
  column->addWidget(facts_, 1);
  column->addWidget(new EntryLayoutEditor(workspace));
  column->addWidget(new LessonCard(workspace, lesson_actions));

  workspace.notifier.Listen(this,
                            Change::kPlace | Change::kReview | Change::kFacts |
                                Change::kMeasurements | Change::kRun | Change::kMap,
                            [this](Changes changes) {
                              Refresh();
                              if (changes & Change::kPlace)
                                facts_->verticalScrollBar()->setValue(0);
                            });
}

void Inspector::Refresh() {
  const Navigator& navigator = workspace_.navigator;
  if (navigator.view().empty()) return;
  facts_->Show([this, &navigator] {
    const MapBrowser& map = workspace_.map;
    if (map.is_shown() && map.selection()) return BlockPage(workspace_, *map.selection());
    if (workspace_.patterns.is_on_place_as_a_whole()) return PlacePage(workspace_);
    return navigator.selection() != nullptr ? InstructionPage(workspace_, *navigator.selection())
                                            : ComputationPage(workspace_, *navigator.computation());
  });
}

}  // namespace hloscope
