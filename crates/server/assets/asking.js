// Answering the page's question, and noticing when somebody else has.

import { $, follow, post, request } from "./desk.js";

export const { ask, thread } = $("main").dataset;
let isAnswering = false;

/** Says why the question is closed. Whatever the reviewer has typed stays where it is. */
function close(why) {
  $("#closed span").textContent = why.replace(/\.?$/, ".");
  $("#closed").hidden = false;
}

/** `wait` is how many seconds to give the thread to reach its next stop. */
export async function answer(value, wait = 0) {
  isAnswering = true;
  try {
    return await (await post(`/api/asks/${ask}/answer?wait=${wait}`, value)).json();
  } catch (error) {
    isAnswering = false;
    if (error.status === 409) close(error.message);
    throw error;
  }
}

follow($("main").dataset, async (name) => {
  if (name !== "record" || isAnswering) return;
  const { closed } = await (await request(`/api/asks/${ask}`)).json();
  if (closed) close(closed);
});
