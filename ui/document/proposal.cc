#include "ui/document/proposal.h"

#include <QObject>
#include <QStringList>
#include <absl/strings/str_join.h>

#include "ui/text.h"

namespace hloscope {

std::pair<QString, QString> ShapeTexts(const Shape& a, const Shape& b) {
  const auto text = [only_layout = EqualIgnoringLayout(a, b)](const Shape& shape) {
    return Q(only_layout ? shape.ToString() : shape.ToStringWithoutLayout()).left(120);
  };
  return {text(a), text(b)};
}

PlanProgress ShapeChange::ProgressAt(int current, const HloComputation& computation,
                                     const Instructions& callers) const {
  AppliedPlan applied;
  if (result != nullptr) applied = {result->module.get(), &result->log()->rewrites.front()};
  return ProgressOf(plan, current + 1, computation, callers, applied);
}

QString TitleOf(const ShapeChange& change) {
  const WhileShapeRequest& request = change.plan.request;
  const QString name = Q(change.module().Find(request.loop)->Ref());
  if (change.resize) {
    const int64_t dimension = change.resize->target.dimension;
    return QObject::tr("%3 → %4 in dimension %1 of %2")
        .arg(QString::number(dimension), name,
             QString::number(change.plan.old_shape.dimension(dimension)),
             QString::number(change.resize->size));
  }
  if (request.index.empty() && request.shape.is_tuple() &&
      request.shape.tuple_size() == change.plan.old_shape.tuple_size()) {
    QStringList changed;
    for (int64_t i = 0; i < request.shape.tuple_size(); ++i) {
      if (request.shape.element(i) != change.plan.old_shape.element(i))
        changed << QString::number(i);
    }
    return QObject::tr("Slots %1 of %2").arg(changed.join(Q(", ")), name);
  }
  auto [was, is] = ShapeTexts(change.plan.old_shape, request.shape);
  // Room is short, so of a change of type only the types are given.
  if (change.plan.old_shape.is_array() && change.plan.old_shape != request.shape &&
      change.plan.old_shape.WithElementType(request.shape.element_type()) == request.shape) {
    was = Q(Spelling(change.plan.old_shape.element_type()));
    is = Q(Spelling(request.shape.element_type()));
  }
  const QString slot = request.index.empty()
                           ? QObject::tr("State")
                           : QObject::tr("Slot %1").arg(Q(absl::StrJoin(request.index, ",")));
  return QObject::tr("%1 of %2:  %3 → %4").arg(slot, name, was, is);
}

}  // namespace hloscope
