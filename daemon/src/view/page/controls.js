// The controls that the panels are made of.

import { box, make } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */
/** @import { Icon } from "./icons.js" */

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {{ picture?: Icon, className?: string }} style
 */
export function button(text, onclick, { picture, className = "" } = {}) {
  const label = make("span", {}, text);
  return make("button", { type: "button", className, onclick }, picture && icon(picture), label);
}

/**
 * @param {Icon} picture
 * @param {string} title
 * @param {() => unknown} onclick
 */
export function iconButton(picture, title, onclick) {
  const properties = { className: "quiet square", title, ariaLabel: title, onclick };
  return make("button", { type: "button", ...properties }, icon(picture));
}

/**
 * @param {string} label
 * @param {Child[]} controls
 */
export function field(label, ...controls) {
  return make("label", { className: "field" }, make("span", {}, label), ...controls);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} changed
 */
export function toggle(label, checked, changed) {
  const input = make("input", { type: "checkbox", role: "switch", checked });
  input.onchange = () => changed(input.checked);
  return field(label, input);
}

/**
 * @param {string} label
 * @param {{ min: number, max: number, step: number, value: number }} range
 * @param {(value: number) => unknown} changed
 */
export function slider(label, { min, max, step, value }, changed) {
  const limits = { min: `${min}`, max: `${max}`, step: `${step}` };
  const input = make("input", { type: "range", ariaLabel: label, ...limits, value: `${value}` });
  const output = make("output", {}, `${value}`);
  input.oninput = () => {
    output.value = input.value;
    changed(input.valueAsNumber);
  };
  return { element: field(label, input, output), input };
}

/**
 * A number that may be left empty.
 * @param {number | undefined} value
 * @param {(value: number | undefined) => unknown} changed
 * @param {Partial<HTMLInputElement>} properties
 */
export function numberBox(value, changed, properties = {}) {
  const input = make("input", { type: "number", step: "any", value: `${value ?? ""}`, ...properties });
  input.onchange = () => input.reportValidity() && changed(input.value ? input.valueAsNumber : undefined);
  return input;
}

/**
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} changed
 */
export function menu(options, chosen, changed) {
  const items = options.map(([value, text]) => make("option", { value, selected: value === chosen }, text));
  const select = make("select", {}, ...items);
  select.onchange = () => changed(select.value);
  return select;
}

/** @param {string | null | undefined} color in hexadecimal */
export function dot(color) {
  const element = make("span", { className: "dot" });
  if (color) element.style.background = `#${color}`;
  return element;
}

/**
 * What stands in an area that has nothing to show.
 * @param {Icon} picture
 * @param {string} heading
 * @param {string[]} sentences
 */
export function placard(picture, heading, ...sentences) {
  const paragraphs = sentences.map((text) => make("p", {}, text));
  return box(`placard ${picture}`, icon(picture), make("h2", {}, heading), ...paragraphs);
}
