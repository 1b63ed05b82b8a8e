// Keeps the map readable in a crowd: which marks merge, and where each label goes.

const LINE_PX = 14;
const GAPS_PX = [14, 30, 50, 75, 105];
// East first, then west, south, north and the diagonals.
const BEARINGS = [[1, 0], [-1, 0], [0, 1], [0, -1], [0.7, -0.7], [0.7, 0.7], [-0.7, -0.7], [-0.7, 0.7]];

// Groups things that have `x` and `y`, so that no two groups' first members are within `apart`.
export function crowds(things, apart) {
  const groups = [];
  for (const thing of things) {
    const group = groups.find(([{ x, y }]) => Math.hypot(thing.x - x, thing.y - y) < apart);
    if (group) group.push(thing);
    else groups.push([thing]);
  }
  return groups;
}

export const boxAround = (x, y, radius) => ({ left: x - radius, right: x + radius, top: y - radius, bottom: y + radius });
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// Gives each label the nearest box that covers nothing in `taken` and no earlier label. One that had
// to go far from its mark is `led` to it by a line, and one with no room at all is left out.
export function placeLabels(labels, taken, width, height) {
  const boxes = [...taken];
  return labels.flatMap((label) => {
    for (const gap of label.centred ? [0, ...GAPS_PX] : GAPS_PX) {
      for (const [across, down] of BEARINGS) {
        const left = label.x + across * gap + ((Math.sign(across * gap) - 1) * label.width) / 2;
        const top = label.y + down * gap + ((Math.sign(down * gap) - 1) * LINE_PX) / 2;
        const box = { left, top, right: left + label.width, bottom: top + LINE_PX };
        const inside = left > 0 && top > 0 && box.right < width && box.bottom < height;
        if (!inside || boxes.some((other) => overlap(box, other))) continue;
        boxes.push({ ...box, left: left - 4, right: box.right + 4 });
        return [{ ...label, box, led: gap > GAPS_PX[0] ? [label.x + across * gap, label.y + down * gap] : null }];
      }
    }
    return [];
  });
}
