// The site, which is drawn again only when the view moves.

const COVERS = { grass: "#e4efdc", paving: "#f4f3ef", water: "#c5def2", soil: "#e9e2d3" };

function trace(points, path = new Path2D(), closed = true) {
  points.forEach(([x, y], index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
  if (closed) path.closePath();
  return path;
}

// `pen` draws in metres, and `pixel` is the size of a pixel in them. `hills` is the terrain's picture.
export function drawGround(pen, site, pixel, hills) {
  const fill = (path, colour) => {
    pen.fillStyle = colour;
    pen.fill(path, "evenodd");
  };
  const stroke = (path, colour, width) => {
    [pen.strokeStyle, pen.lineWidth] = [colour, width];
    pen.stroke(path);
  };
  pen.fillStyle = COVERS[site.ground];
  pen.fillRect(0, 0, ...site.size_m);
  if (hills) {
    const [across, up] = site.terrain.size_m;
    pen.save();
    pen.scale(1, -1);
    pen.drawImage(hills, 0, -up, across, up);
    pen.restore();
    stroke(site.terrain.contours.reduce((path, line) => trace(line, path, false), new Path2D()), "#8a6d4355", pixel);
  }
  for (const [cover, outline] of site.areas) fill(trace(outline), COVERS[cover] + (hills ? "99" : ""));
  for (const [width, points] of site.streets) {
    stroke(trace(points, new Path2D(), false), "#dfddd7", Math.max(width, pixel));
  }
  pen.fillStyle = "#b9d5ab";
  for (const [x, y, radius] of site.trees) {
    pen.beginPath();
    pen.arc(x, y, Math.max(radius, pixel), 0, 2 * Math.PI);
    pen.fill();
  }
  for (const [tall, rings] of site.buildings) {
    fill(rings.reduce((path, ring) => trace(ring, path), new Path2D()), tall ? "#a39e95" : "#cbc7c0");
  }
  const [width, depth] = site.fence_m;
  pen.setLineDash([9 * pixel, 6 * pixel]);
  for (const ring of [[[0, 0], [width, 0], [width, depth], [0, depth]], ...site.keep_in]) {
    stroke(trace(ring), "#17803f", 2 * pixel);
  }
  for (const ring of site.keep_out) {
    fill(trace(ring), "#d7263d22");
    stroke(trace(ring), "#d7263d", 2 * pixel);
  }
}
