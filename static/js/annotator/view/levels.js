import { ApiError } from "../../toolkit/api.js";
import { contextOf } from "../../toolkit/canvas/context.js";

/** A grey image that can be shown in any palette without asking the server again. */
export class Levels {
  #canvas = document.createElement("canvas");
  /** @type {Uint8ClampedArray | null} */
  #palette = null;
  #levels;

  /** @param {Uint8Array} levels row by row from the top @param {number} width @param {number} height */
  constructor(levels, width, height) {
    this.#levels = levels;
    this.width = width;
    this.height = height;
  }

  /** @param {string} url @param {AbortSignal} [signal] */
  static async load(url, signal) {
    const response = await fetch(url, { signal }).catch(() => Promise.reject(new ApiError(0, null)));
    if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
    const bitmap = await createImageBitmap(await response.blob(), { colorSpaceConversion: "none" });
    const { width, height } = bitmap;
    const reader = contextOf(Object.assign(scratch, { width, height }), { willReadFrequently: true });
    reader.drawImage(bitmap, 0, 0);
    bitmap.close();
    const pixels = reader.getImageData(0, 0, width, height).data;
    const levels = new Uint8Array(width * height);
    for (let index = 0; index < levels.length; index++) levels[index] = pixels[index * 4];
    return new Levels(levels, width, height);
  }

  /** @param {Uint8ClampedArray} palette 256 colours as RGBA bytes */
  coloured(palette) {
    if (palette !== this.#palette) {
      const image = new ImageData(this.width, this.height);
      const [pixels, colours] = [new Uint32Array(image.data.buffer), new Uint32Array(palette.buffer)];
      const levels = this.#levels;
      for (let index = 0; index < levels.length; index++) pixels[index] = colours[levels[index]];
      Object.assign(this.#canvas, { width: this.width, height: this.height });
      contextOf(this.#canvas, { alpha: false }).putImageData(image, 0, 0);
      this.#palette = palette;
    }
    return this.#canvas;
  }

  /** Frees the canvas now: garbage collectors do not feel its weight. */
  release() {
    this.#canvas.width = 0;
    this.#palette = null;
  }
}

const scratch = document.createElement("canvas");
