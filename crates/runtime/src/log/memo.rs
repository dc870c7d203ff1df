//! What the tasks of the present round have recorded, so that a second attempt can reuse it.

use std::collections::BTreeMap;

use super::position::renamed_path;
use super::{Answered, Asked, Checkpoint, Event, NodeUpdate};
use crate::{AskId, Json};

/// The events since the thread's last checkpoint, by task and name: never by order.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    tasks: BTreeMap<String, TaskMemo>,
    /// The task and name of each unanswered question.
    open: BTreeMap<AskId, (String, String)>,
}

#[derive(Debug, Default)]
pub(crate) struct TaskMemo {
    pub steps: BTreeMap<String, Json>,
    pub questions: BTreeMap<String, QuestionMemo>,
    pub effects: BTreeMap<String, EffectMemo>,
    pub returned: Option<NodeUpdate>,
    /// The checkpoints of this task's subgraph.
    pub checkpoints: Vec<Checkpoint>,
}

#[derive(Debug)]
pub(crate) struct QuestionMemo {
    pub asked: Asked,
    pub answered: Option<Answered>,
    /// Steps recorded since the answer, which may rest on it.
    later_steps: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct EffectMemo {
    pub key: String,
    pub input: Json,
    pub attempts: u32,
    pub result: Option<Json>,
}

impl Memo {
    pub fn of<'a>(events: impl DoubleEndedIterator<Item = &'a Event>) -> Self {
        let round: Vec<_> =
            events.rev().take_while(|event| event.as_checkpoint().is_none()).collect();
        let mut memo = Self::default();
        round.into_iter().rev().for_each(|event| memo.note(event));
        memo
    }

    pub fn task(&self, path: &str) -> Option<&TaskMemo> {
        self.tasks.get(path)
    }

    pub fn has_open_questions(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn open_questions(&self) -> Vec<Asked> {
        let questions = self.tasks.values().flat_map(|task| task.questions.values());
        questions.filter(|memo| memo.answered.is_none()).map(|memo| memo.asked.clone()).collect()
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Checkpoint(checkpoint) => match &checkpoint.scope {
                Some(task) => self.task_mut(task).checkpoints.push(checkpoint.clone()),
                None if self.tasks.is_empty() => {}
                None => *self = Self::default(),
            },
            Event::Step { task, name, value } => {
                let task = self.task_mut(task);
                task.steps.insert(name.clone(), value.clone());
                for question in task.questions.values_mut().filter(|memo| memo.answered.is_some()) {
                    question.later_steps.push(name.clone());
                }
            }
            Event::Asked(asked) => self.note_question(asked),
            Event::Answered(answered) => {
                if let Some((task, name)) = self.open.remove(&answered.ask)
                    && let Some(question) = self.task_mut(&task).questions.get_mut(&name)
                {
                    question.answered = Some((**answered).clone());
                }
            }
            Event::EffectIntended { task, name, key, input } => {
                let first = || EffectMemo {
                    key: key.clone(),
                    input: input.clone(),
                    attempts: 0,
                    result: None,
                };
                self.task_mut(task).effects.entry(name.clone()).or_insert_with(first).attempts += 1;
            }
            Event::EffectDone { task, name, result } => {
                if let Some(effect) = self.task_mut(task).effects.get_mut(name) {
                    effect.result = Some(result.clone());
                }
            }
            Event::Returned { task, update } => {
                self.task_mut(task).returned = Some((**update).clone());
            }
            // The updates could not be merged, so mended nodes must get to return new ones.
            Event::Failed { task: None, .. } => {
                self.tasks.values_mut().for_each(|task| task.returned = None);
            }
            Event::Migrated(migrated) => self.migrate(&migrated.renamed),
            Event::Cancelled { .. } => *self = Self::default(),
            Event::Started(_)
            | Event::Remembered(_)
            | Event::Retried { .. }
            | Event::Failed { .. }
            | Event::Resumed { .. }
            | Event::Continued { .. }
            | Event::Finished { .. } => {}
        }
    }

    fn note_question(&mut self, asked: &Asked) {
        self.open.insert(asked.id, (asked.task.clone(), asked.name.clone()));
        let task = self.task_mut(&asked.task);
        let memo = QuestionMemo { asked: asked.clone(), answered: None, later_steps: Vec::new() };
        if let Some(void) = task.questions.insert(asked.name.clone(), memo) {
            // What was worked out from a void answer must not outlive it.
            task.steps.retain(|name, _| !void.later_steps.contains(name));
            self.open.remove(&void.asked.id);
        }
    }

    /// Steps, answers and effects carry over. Updates in the old state's terms do not.
    fn migrate(&mut self, renamed: &[(String, String)]) {
        let carry_over = |(path, task): (String, TaskMemo)| {
            let task = TaskMemo { returned: None, checkpoints: Vec::new(), ..task };
            (renamed_path(&path, renamed), task)
        };
        self.tasks = std::mem::take(&mut self.tasks).into_iter().map(carry_over).collect();
        self.open.values_mut().for_each(|(path, _)| *path = renamed_path(path, renamed));
    }

    fn task_mut(&mut self, path: &str) -> &mut TaskMemo {
        self.tasks.entry(path.to_owned()).or_default()
    }
}
