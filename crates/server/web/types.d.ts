// The pages are checked against the published API description, so they can use nothing private.
type Schemas = import("./node_modules/.cache/api").components["schemas"];
/** A reply holds every field, even those that the description lets a client leave out. */
type Reply<Name extends keyof Schemas> = Required<Schemas[Name]>;

type Job = Reply<"Job">;
type Subtask = Reply<"Subtask">;
type Plan = Omit<Reply<"Plan">, "subtasks"> & { subtasks: Subtask[] };
type Coverage = Reply<"Coverage">;
type Finding = Reply<"Finding">;
type JobEvent = Omit<Reply<"Event">, "data"> & { data: Record<string, any> };
type JobReport = Reply<"Report">;
type Quotation = Schemas["Quotation"];
type SourceInfo = Schemas["SourceInfo"];
type Collection = Reply<"Collection">;
type Page<Item> = { items: Item[]; next_cursor: string | null };

type Snapshot = { job: Job; plan: Plan; coverage: Coverage };
type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;
/** `signal` aborts when the reader leaves the page. `query` is the part of its address after the question mark. */
type View = (parameters: string[], signal: AbortSignal, query: URLSearchParams) => Promise<Child>;
