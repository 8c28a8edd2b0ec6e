#pragma once

// Lengths are in pixels at a zoom of 100%, and y grows downwards.

#include <algorithm>
#include <cmath>

namespace hloscope {

struct Point {
  double x = 0;
  double y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
  double length() const { return std::hypot(x, y); }
  bool operator==(const Point&) const = default;
};

struct Size {
  double width = 0;
  double height = 0;
};

struct Rect {
  static Rect At(Point corner, Size size) { return {corner.x, corner.y, size.width, size.height}; }
  static Rect Around(Point middle, double radius) { return At(middle, {}).Grown(radius); }

  double right() const { return x + width; }
  double bottom() const { return y + height; }
  Point corner() const { return {x, y}; }
  Point middle() const { return {x + width / 2, y + height / 2}; }
  Size size() const { return {width, height}; }

  Rect Moved(Point by) const { return At(corner() + by, size()); }
  Rect Grown(double by) const { return {x - by, y - by, width + 2 * by, height + 2 * by}; }
  Rect United(const Rect& other) const {
    const Point low = {std::min(x, other.x), std::min(y, other.y)};
    return At(low, {std::max(right(), other.right()) - low.x,
                    std::max(bottom(), other.bottom()) - low.y});
  }
  bool Contains(Point p) const { return x <= p.x && p.x <= right() && y <= p.y && p.y <= bottom(); }
  bool Contains(const Rect& other) const {
    return Contains(other.corner()) && Contains(Point{other.right(), other.bottom()});
  }
  bool Intersects(const Rect& other) const {
    return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
  }
  bool operator==(const Rect&) const = default;

  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

}  // namespace hloscope
