import { answer, ask, thread } from "./asking.js";
import { $, request } from "./desk.js";
import { buildForm } from "./form.js";

// An edit starts from the script or the post that is shown.
const { shown } = await (await request(`/api/asks/${ask}`)).json();
const known = { script: shown?.script, set: shown?.post && `text=${shown.post.text}` };

buildForm($("#answer"), {
  button: "Send the answer",
  known,
  async send(value) {
    const next = (await answer(value, 2)).ask;
    location.assign(next ? `/asks/${next}` : `/threads/${thread}`);
  },
});
