#include "ui/panels/breadcrumb.h"

#include <utility>

#include <QCursor>
#include <QMenu>

#include "core/analysis/call_path.h"
#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"

namespace hloscope {
namespace {

constexpr int kMaxCrumbWidth = 230;
constexpr int kCrumbPadding = 22;  // With the sign that follows it.

}  // namespace

Breadcrumb::Breadcrumb(Workspace& workspace)
    : document_(workspace.document),
      navigator_(workspace.navigator),
      map_(workspace.map),
      notifier_(workspace.notifier) {
  setObjectName(Q("breadcrumb"));
  notifier_.Listen(this, Change::kPlace | Change::kMap, [this] { Rebuild(); });
}

std::vector<Breadcrumb::Crumb> Breadcrumb::Crumbs() {
  if (map_.is_shown()) {
    const auto select_nothing = [this] {
      if (map_.get() != nullptr) map_.Select(std::nullopt);
    };
    return {{document_.name(), select_nothing}, {QObject::tr("Map"), select_nothing}};
  }
  const Instructions& path = navigator_.path();
  const HloComputation* top = path.empty() ? navigator_.computation() : path.front()->parent();
  std::vector<Crumb> crumbs = {
      {document_.name(), [this] { navigator_.GoTo(navigator_.view().stage->module->entry()); }},
      {Q(top->name()), [this] { navigator_.LeaveTo(0); }}};
  for (size_t depth = 0; depth < path.size(); ++depth) {
    const HloInstruction* caller = path[depth];
    const bool is_last = depth + 1 == path.size();
    const HloComputation* callee = is_last ? navigator_.computation() : path[depth + 1]->parent();
    crumbs.push_back({Q(caller->opcode_spelling()) + u' ' + Q(caller->Ref()),
                      [this, depth] { navigator_.LeaveTo(depth); }});
    crumbs.push_back({Q(CalleeRole(caller, callee)), [this, depth, is_last] {
                        is_last ? OfferOtherCallees() : navigator_.LeaveTo(depth + 1);
                      }});
  }
  return crumbs;
}

void Breadcrumb::Rebuild() {
  if (navigator_.computation() == nullptr) return;
  std::vector<Crumb> crumbs = Crumbs();
  QStringList whole;
  for (const Crumb& crumb : crumbs) whole << crumb.text;
  setAccessibleName(whole.join(Q(" › ")));

  // Where there is no room, the outer parts give way.
  const QFontMetrics metrics(UiFont(13, QFont::DemiBold));
  int needed = 0;
  for (Crumb& crumb : crumbs) {
    crumb.text = metrics.elidedText(crumb.text, Qt::ElideMiddle, kMaxCrumbWidth);
    needed += metrics.horizontalAdvance(crumb.text) + kCrumbPadding;
  }
  size_t first = 0;
  for (; needed > width() - 2 * kCrumbPadding && first + 1 < crumbs.size(); ++first) {
    needed -= metrics.horizontalAdvance(crumbs[first].text) + kCrumbPadding;
  }
  if (first > 0) crumbs[--first].text = Q("…");

  if (strip_ != nullptr) {  // One of its buttons may be in the middle of its click.
    strip_->hide();
    strip_->deleteLater();
  }
  strip_ = new QWidget(this);
  QHBoxLayout* row = NewRow(strip_, {}, 3);
  for (size_t i = first; i < crumbs.size(); ++i) {
    if (i > first) row->addWidget(NewLabel(Q("›"), "muted"));
    QPushButton* button = NewButton(crumbs[i].text, "", std::move(crumbs[i].follow), "crumb");
    button->setToolTip(PlainTooltip(accessibleName()));
    row->addWidget(button);
  }
  row->addStretch();
  strip_->setGeometry(rect());
  strip_->show();
}

void Breadcrumb::OfferOtherCallees() {
  const HloInstruction* caller = navigator_.path().back();
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  notifier_.Listen(menu, Change::kPicture, [menu] { menu->close(); });
  for (const HloComputation* callee : caller->callees()) {
    menu->addAction(Q(CalleeRole(caller, callee)), this, [this, caller, callee] {
      navigator_.Leave();
      navigator_.Enter(caller, callee);
    });
  }
  menu->popup(QCursor::pos());
}

}  // namespace hloscope
