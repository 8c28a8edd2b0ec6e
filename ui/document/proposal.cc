#include "ui/document/proposal.h"

#include <QObject>
#include <absl/strings/str_join.h>

#include "ui/text.h"

namespace hloscope {

std::pair<QString, QString> ShapeTexts(const Shape& a, const Shape& b) {
  const auto text = [only_layout = EqualIgnoringLayout(a, b)](const Shape& shape) {
    return Q(only_layout ? shape.ToString() : shape.ToStringWithoutLayout()).left(120);
  };
  return {text(a), text(b)};
}

QString TitleOf(const ShapeChange& change) {
  const WhileShapeRequest& request = change.plan.request;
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
  return QObject::tr("%1 of %2:  %3 → %4")
      .arg(slot, Q(change.module().Find(request.loop)->Ref()), was, is);
}

}  // namespace hloscope
