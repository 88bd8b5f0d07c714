// Degrees to pixels: a plain grid, narrowed so that a kilometre is as long either way at the middle.

const KM_PER_DEGREE = 111.195;
// The share of an area's size that is shown around it.
const MARGIN = 0.06;

export class Projection {
  /** Fits {west, east, south, north} into a box. East may be past 180. */
  constructor(area, width, height) {
    this.longitude = (area.west + area.east) / 2;
    this.latitude = (area.south + area.north) / 2;
    const narrowing = Math.max(0.2, Math.cos((this.latitude * Math.PI) / 180));
    this.down = Math.min(height / (area.north - area.south), width / ((area.east - area.west) * narrowing)) / (1 + 2 * MARGIN);
    this.across = this.down * narrowing;
    [this.width, this.height] = [width, height];
    // What is in view, which is never more than the globe.
    this.west = Math.max(this.longitudeAt(0), this.longitude - 180);
    this.east = Math.min(this.longitudeAt(width), this.longitude + 180);
    this.south = Math.max(this.latitudeAt(height), -90);
    this.north = Math.min(this.latitudeAt(0), 90);
  }

  x(longitude) {
    return this.width / 2 + (longitude - this.longitude) * this.across;
  }

  y(latitude) {
    return this.height / 2 - (latitude - this.latitude) * this.down;
  }

  longitudeAt(x) {
    return this.longitude + (x - this.width / 2) / this.across;
  }

  latitudeAt(y) {
    return this.latitude - (y - this.height / 2) / this.down;
  }

  /** The pixel of a place, on whichever turn of the globe is in view. */
  place({ longitude, latitude }) {
    return [this.x(longitude - 360 * Math.round((longitude - this.longitude) / 360)), this.y(latitude)];
  }

  get kilometresPerPixel() {
    return KM_PER_DEGREE / this.down;
  }
}
