// A form from a JSON Schema. Each control is `{ node, read }`, and the desk checks what is read.

import { element, say, upload } from "./desk.js";

const spaced = (name) => String(name).replaceAll("_", " ");
let groups = 0;

/** Fills `form`. `known` gives the first text of fields by name, and `send` takes the value. */
export function buildForm(form, { button, known = {}, send }) {
  const root = JSON.parse(form.dataset.schema);
  const { node, read } = control(root, "", true, { root, known, depth: 0 });
  const notice = element("p", { className: "notice error sentence", role: "alert", hidden: true });
  const submit = element("button", { className: "primary" }, button);
  form.append(node, notice, submit);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await send((await read()) ?? null);
    } catch (error) {
      say(notice, error.message);
    }
    submit.disabled = false;
  });
}

/** The schema with its reference followed, and without the null that makes it optional. */
function resolve(schema, root) {
  if (typeof schema !== "object") return {};
  const { $ref, anyOf, ...own } = schema;
  if ($ref) {
    const target = $ref.split("/").slice(1).reduce((within, key) => within[key], root);
    return { ...resolve(target, root), ...own };
  }
  const options = anyOf?.filter(({ type }) => type !== "null");
  if (options?.length === 1) return { ...resolve(options[0], root), ...own };
  const types = [own.type ?? []].flat().filter((type) => type !== "null");
  return { oneOf: options, ...own, type: types.length === 1 ? types[0] : undefined };
}

function control(given, name, required, context) {
  const schema = resolve(given, context.root);
  const inner = { ...context, depth: context.depth + 1 };
  const input = (tag, properties, parse) => field(schema, name, required, tag, properties, parse);
  const item = schema.type === "array" ? resolve(schema.items, context.root) : {};
  const value = context.known[name] ?? "";

  if ("const" in schema) return { node: element("span"), read: () => schema.const };
  if (schema.format === "stored-file") return input("input", { type: "file" }, (it) => upload(it.files[0]));
  if (item.format === "stored-file") {
    return input("input", { type: "file", multiple: true }, (it) => Promise.all([...it.files].map(upload)));
  }
  if (schema.type === "boolean") {
    return choice([{ const: true, title: "yes" }, { const: false, title: "no" }], name, required, inner);
  }
  const options = schema.oneOf ?? schema.enum?.map((constant) => ({ const: constant }));
  // A type that holds itself would never end, so below some depth it is typed as JSON.
  if (options && context.depth < 6) return choice(options, name, required, inner);
  if (schema.properties && (required || context.depth === 0) && context.depth < 6) {
    return object(schema, name, inner);
  }
  if (schema.type === "integer" || schema.type === "number") {
    const step = schema.type === "integer" ? 1 : "any";
    return input("input", { type: "number", step }, (it) => it.valueAsNumber);
  }
  const rows = Math.min(24, Math.max(2, value.split("\n").length + 1));
  if (schema.type === "string") return input("textarea", { value, rows }, (it) => it.value);
  if (item.type === "string") {
    // A first text is one item, whatever lines it has.
    const items = (it) => (value ? [it.value] : it.value.split("\n").filter((line) => line.trim()));
    return input("textarea", { value, rows: value ? 5 : 2, placeholder: "One on each line" }, items);
  }
  return input("textarea", { placeholder: "JSON" }, (it) => JSON.parse(it.value));
}

function field(schema, name, required, tag, properties, parse) {
  const input = element(tag, { name, required, ...properties });
  const title = element("span", { className: "sentence" }, spaced(name || "answer"), !required && " (optional)");
  const help = schema.description && element("small", {}, schema.description);
  const node = element("label", { className: "field" }, title, help, input);
  return { node, read: () => (input.value === "" ? undefined : parse(input)) };
}

function object(schema, name, context) {
  const fields = Object.entries(schema.properties).map(([key, property]) => {
    return [key, control(property, key, schema.required?.includes(key) ?? false, context)];
  });
  const legend = name && element("legend", { className: "sentence" }, spaced(name));
  const node = element("fieldset", {}, legend, ...fields.map(([, { node }]) => node));
  const read = async () => {
    const entries = fields.map(async ([key, { read }]) => [key, await read()]);
    return Object.fromEntries(await Promise.all(entries));
  };
  return { node, read };
}

/** Nothing is chosen at first, so that no answer is given by default. */
function choice(options, name, required, context) {
  const group = `choice-${groups++}`;
  const details = element("div");
  let chosen;
  const radios = options.map((given, index) => {
    const option = resolve(given, context.root);
    const properties = Object.entries(option.properties ?? {});
    const tag = properties.find(([, property]) => property.const !== undefined)?.[1].const;
    const title = option.title ?? option.const ?? tag ?? properties[0]?.[0] ?? option.enum?.join(" or ");
    const made = control(option, "", true, context);
    const onchange = () => details.replaceChildren((chosen = made).node);
    const radio = element("input", { type: "radio", name: group, required, onchange });
    const label = element("strong", { className: "sentence" }, spaced(title ?? `choice ${index + 1}`));
    const help = option.description && element("small", {}, option.description);
    return element("label", { className: "option" }, radio, label, help);
  });
  const legend = element("legend", { className: name ? "sentence" : "unseen" }, spaced(name || "choose one"));
  return { node: element("fieldset", {}, legend, ...radios, details), read: () => chosen?.read() };
}
