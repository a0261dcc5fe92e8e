;; The actions that switch this thread to a model, and leave the default alone.
(define (use-model connection model)
  [(harness/action 'kv/set :params {:key 'connection :value connection})
   (harness/action 'kv/set :params {:key 'model :value model})])
