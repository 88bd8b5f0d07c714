// Colours for a scale of levels, from a gradient in page.css.

import { colour } from "../theme.js";
import { clamp } from "./range.js";

const SHADES = 256;

/** Returns a function from a share, 0 to 1, to a pixel of an ImageData viewed as 32 bits. The variable lists the gradient's colours. */
export function palette(variable) {
  const context = new OffscreenCanvas(SHADES, 1).getContext("2d", { willReadFrequently: true });
  const gradient = context.createLinearGradient(0, 0, SHADES, 0), stops = colour(variable).split(",");
  stops.forEach((stop, i) => gradient.addColorStop(i / (stops.length - 1), stop));
  context.fillStyle = gradient;
  context.fillRect(0, 0, SHADES, 1);
  const pixels = new Uint32Array(context.getImageData(0, 0, SHADES, 1).data.buffer);
  return (share) => pixels[Math.round(clamp(share, 0, 1) * (SHADES - 1))];
}

/** A picture to draw from. fill sets its pixels, row by row from the top. */
export function picture(width, height, fill) {
  const canvas = new OffscreenCanvas(width, height), image = new ImageData(width, height);
  fill(new Uint32Array(image.data.buffer));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
